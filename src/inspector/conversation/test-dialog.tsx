import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { TestCode } from "../../inspection/views.js";
import { get } from "../api.js";
import { CopyButton } from "../parts/copy-button.js";
import { Dialog } from "../parts/dialog.js";
import { LongText } from "../parts/long-text.js";
import { Notice, Warnings } from "../parts/notice.js";
import { Tabs } from "../parts/tabs.js";
import { useLoaded } from "../polling.js";

const LANGUAGE_KEY = "tokentape-language";
const LANGUAGES = ["TypeScript", "Python"];

/** `path` is that of a request or a cassette. The dialog stays with it, also while the list moves on. */
export function TestDialog({ path, onClose }: { path: string; onClose: () => void }): VNode {
  const [language, setLanguage] = useState(() =>
    localStorage.getItem(LANGUAGE_KEY) === "Python" ? "Python" : "TypeScript",
  );
  const { value: test, error } = useLoaded("test", () => get<TestCode>(`${path}/test`));
  const code = language === "Python" ? test?.python : test?.typescript;
  const choose = (name: string): void => {
    localStorage.setItem(LANGUAGE_KEY, name);
    setLanguage(name);
  };
  return (
    <Dialog title="Copy as test" isWide onClose={onClose}>
      {(close) => (
        <>
          <p>Put these lines ahead of the code under test, and this conversation happens again.</p>
          <Tabs names={LANGUAGES} current={language} onChoose={choose}>
            <div class="code">
              {code === undefined ? "Reading…" : <LongText text={code || "There is nothing to script."} />}
            </div>
          </Tabs>
          <Warnings texts={test?.notes ?? []} />
          {error && <Notice tone="bad">{error.message}</Notice>}
          <footer>
            <button type="button" onClick={close}>
              Close
            </button>
            {code && <CopyButton label="Copy" text={code} />}
          </footer>
        </>
      )}
    </Dialog>
  );
}

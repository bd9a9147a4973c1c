import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { count, indented } from "../figures.js";

const SHOWN_AT_FIRST = 20_000;

interface Props {
  readonly text: string;
  readonly isCode?: boolean;
  readonly shownAtFirst?: number;
}

/** Text exactly as it is. Laying out megabytes takes seconds, so the rest waits to be asked for. */
export function LongText({ text, isCode = false, shownAtFirst = SHOWN_AT_FIRST }: Props): VNode {
  const [isWhole, setWhole] = useState(false);
  const full = useMemo(() => (isCode ? indented(text) : text), [text, isCode]);
  const hidden = isWhole ? 0 : full.length - shownAtFirst;
  return (
    <>
      <div class={isCode ? "text code" : "text"} dir={isCode ? undefined : "auto"}>
        {hidden > 0 ? full.slice(0, shownAtFirst) : full}
      </div>
      {hidden > 0 && (
        <button type="button" class="more" onClick={() => setWhole(true)}>
          Show {count(hidden)} more characters
        </button>
      )}
    </>
  );
}

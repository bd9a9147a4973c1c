import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { count, indented } from "../figures.js";

const SHOWN_AT_FIRST = 20_000;
const BRIEF = { characters: 1500, lines: 12 };

interface Props {
  readonly text: string;
  readonly isCode?: boolean;
  /** For what can be a whole file, and would bury the turns around it. */
  readonly isBrief?: boolean;
}

/** Text exactly as it is. Laying out megabytes takes seconds, so the rest waits to be asked for. */
export function LongText({ text, isCode = false, isBrief = false }: Props): VNode {
  const [isWhole, setWhole] = useState(false);
  const full = useMemo(() => (isCode ? indented(text) : text), [text, isCode]);
  const shownAtFirst = isBrief
    ? full.slice(0, BRIEF.characters).split("\n", BRIEF.lines).join("\n").length
    : SHOWN_AT_FIRST;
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

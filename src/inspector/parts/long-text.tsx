import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { count, indented } from "../figures.js";

const SHOWN_AT_FIRST = 20_000;

/** Text exactly as it is. Laying out megabytes takes seconds, so the rest waits to be asked for. */
export function LongText({ text, isCode = false }: { text: string; isCode?: boolean }): VNode {
  const [isWhole, setWhole] = useState(false);
  const full = isCode ? indented(text) : text;
  const hidden = isWhole ? 0 : full.length - SHOWN_AT_FIRST;
  return (
    <>
      <div class={isCode ? "text code" : "text"}>{hidden > 0 ? full.slice(0, SHOWN_AT_FIRST) : full}</div>
      {hidden > 0 && (
        <button type="button" class="more" onClick={() => setWhole(true)}>
          Show {count(hidden)} more characters
        </button>
      )}
    </>
  );
}

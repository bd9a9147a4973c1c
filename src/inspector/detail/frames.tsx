import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { ResponseView } from "../../inspection/views.js";
import { OUTPUT_IN_EVENT } from "../../protocols/field-names.js";
import { count, duration, indented } from "../figures.js";
import { LongText } from "../parts/long-text.js";
import { VirtualList } from "../parts/virtual-list.js";
import { type Line, linesOf } from "./lines.js";

const LINE_HEIGHT = 26;
const LINE_CHARACTERS = 400;

interface Props {
  readonly response: ResponseView;
  /** An index into the response's lines. */
  readonly selected: number;
  readonly onSelect: (index: number) => void;
}

function withVisibleEnds(text: string): string {
  return text.replaceAll("\r", "␍").replaceAll("\n", "↵");
}

function readable({ kind, text }: Line): string {
  // Whatever the framing, an event's JSON lies between its first and last brace.
  return kind === "event" ? text.replace(/\{.*\}/s, indented) : text;
}

export function Frames({ response, selected, onSelect }: Props): VNode {
  const lines = useMemo(() => linesOf(response), [response]);
  const line = lines[selected];
  if (lines.length === 0) return <p class="empty">No frames.</p>;
  return (
    <div class="frames">
      <VirtualList
        label="Frames"
        items={lines}
        rowHeight={LINE_HEIGHT}
        selected={selected}
        keyOf={(_line, index) => index}
        onSelect={(_line, index) => onSelect(index)}
      >
        {({ kind, at, event, from, name, tokens, text }, index) => (
          <div class="frame code" data-kind={kind} data-from={from}>
            <span>{event ? count(event) : kind === "fault" && "fault"}</span>
            <span>{duration(at)}</span>
            <span>+{duration(Math.max(0, at - (lines[index - 1]?.at ?? 0)))}</span>
            <span class="clipped">
              {from && <b>{from === "client" ? "↑ client" : "↓ server"}</b>}
              {name && <b>{name}</b>}
              {/* The output lies deep in an event, past the edge of its line. */}
              {tokens > 0 && <mark dir="auto">{OUTPUT_IN_EVENT.exec(text)?.[1]}</mark>}
              {withVisibleEnds(text.slice(0, LINE_CHARACTERS))}
            </span>
          </div>
        )}
      </VirtualList>
      {line && (
        <aside aria-label="Frame">
          <LongText key={selected} text={readable(line)} isCode />
        </aside>
      )}
    </div>
  );
}

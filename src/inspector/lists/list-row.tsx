import type { VNode } from "preact";
import type { Row } from "../../inspection/views.js";
import { count, duration } from "../figures.js";
import { Badges, Status } from "../parts/badge.js";

export const ROW_HEIGHT = 76;

export function ListRow({ row, facts }: { row: Row; facts: readonly (string | undefined)[] }): VNode {
  return (
    <div class="row">
      <div>
        <Status status={row.status} />
        <span class="title clipped" dir="auto">
          {row.prompt || `${row.method} ${row.path}`}
        </span>
        <Badges words={row.marks} />
      </div>
      <div class="quiet">
        <span class="facts clipped">{facts.filter(Boolean).join(" · ")}</span>
        <span class="figure" title="Time to first token">
          {duration(row.firstTokenMs)}
        </span>
        <span class="figure" title="Tokens a second">
          {count(row.tokensPerSecond)}
          {row.tokensPerSecond !== undefined && " tok/s"}
        </span>
      </div>
      <div class="quiet answer">
        <span class="clipped" dir="auto">
          {row.answer}
        </span>
      </div>
    </div>
  );
}

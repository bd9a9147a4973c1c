import type { VNode } from "preact";
import type { Row } from "../../control/inspect/views.js";
import { count, duration } from "../figures.js";
import { Badge, Status } from "../parts/badge.js";

export const ROW_HEIGHT = 60;

interface Props {
  readonly row: Row;
  readonly facts: readonly string[];
  readonly badges: readonly string[];
}

export function ListRow({ row, facts, badges }: Props): VNode {
  return (
    <div class="row">
      <div>
        <Status status={row.status} />
        <span class="title clipped">{row.prompt || `${row.method} ${row.path}`}</span>
        {badges.map((word) => (
          <Badge key={word} word={word} />
        ))}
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
    </div>
  );
}

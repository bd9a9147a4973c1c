import type { VNode } from "preact";
import type { RequestDetail, RequestRow } from "../../control/inspect/views.js";
import { get, SCOPE_URL } from "../api.js";
import { Badge } from "../parts/badge.js";
import { Notice } from "../parts/notice.js";
import { hrefOf } from "../place.js";
import { usePolled } from "../polling.js";
import { Comparison } from "./comparison.js";
import { Pane } from "./pane.js";

const EVERY_MS = 300;

export function RequestPane({ row: listed }: { row: RequestRow }): VNode {
  const { value: detail, error } = usePolled(
    `${listed.id} ${listed.startedAt} ${listed.outcome}`,
    EVERY_MS,
    () => get<RequestDetail>(`requests/${listed.id}`, { base: SCOPE_URL }),
    ({ row }) => row.outcome !== "streaming",
  );
  if (!detail) return <p class="empty">{error?.message ?? "Reading…"}</p>;
  const { row, message, unreached, cassette, nearest } = detail;
  const isMiss = row.source === "miss";
  return (
    <Pane
      identity={`${row.id} ${row.startedAt}`}
      isStale={row.id !== listed.id}
      row={row}
      request={detail.request}
      response={detail.response}
      endMs={detail.elapsedMs}
      isOpen={row.outcome === "streaming"}
      comparison={nearest && <Comparison nearest={nearest} />}
      opensOnComparison={isMiss}
      facts={
        <>
          {!isMiss && <Badge word={row.outcome} />}
          {row.source && <Badge word={row.source} />}
          <span>#{row.id}</span>
          <span>{new Date(row.startedAt).toLocaleTimeString()}</span>
          {row.model && <span>{row.model}</span>}
          {row.scope && <span>scope {row.scope}</span>}
          {cassette && <a href={hrefOf("cassettes", cassette.id)}>{cassette.file}</a>}
        </>
      }
    >
      {message && <Notice tone="bad">{message}</Notice>}
      {nearest && !isMiss && (
        <Notice tone="warn">
          This answer was generated, though {nearest.file} nearly matches the request.
        </Notice>
      )}
      {unreached.length > 0 && (
        <Notice tone="warn">The response never came to {unreached.join(", ")}.</Notice>
      )}
    </Pane>
  );
}

import type { VNode } from "preact";
import type { ConversationView, Feed, RequestDetail, RequestRow } from "../../inspection/views.js";
import { ApiError, get, SCOPE_URL } from "../api.js";
import { placeIdOf } from "../feed.js";
import { Badges } from "../parts/badge.js";
import { Notice } from "../parts/notice.js";
import { hrefOf, usePlace } from "../place.js";
import { usePolled } from "../polling.js";
import { Comparison } from "./comparison.js";
import { Pane } from "./pane.js";

const EVERY_MS = 300;

interface Loaded {
  readonly detail: RequestDetail;
  readonly conversation: ConversationView;
}

/** While an answer grows, only its own request is read again. */
async function load({ id, startedAt }: RequestRow, previous: Loaded | undefined): Promise<Loaded> {
  const [detail, conversation] = await Promise.all([
    get<RequestDetail>(`requests/${id}`, { base: SCOPE_URL }),
    previous?.conversation ?? get<ConversationView>(`requests/${id}/conversation`),
  ]);
  if (detail.row.startedAt !== startedAt) throw new ApiError(404, "The server has restarted.");
  return { detail, conversation };
}

export function RequestPane({ feed, row: listed }: { feed: Feed; row: RequestRow }): VNode {
  const { choices } = usePlace();
  const related = feed.rows.filter(({ conversation }) => conversation === listed.conversation);
  const { value, error } = usePolled<Loaded>(
    `${placeIdOf(feed, listed.id)} ${related.map(({ id, marks, faults }) => [id, marks, faults])}`,
    EVERY_MS,
    (previous) => load(listed, previous),
    ({ detail }) => detail.row.outcome !== "streaming",
  );
  const isStale = value?.detail.row.id !== listed.id || value.detail.row.startedAt !== listed.startedAt;
  if (!value || (isStale && error)) return <p class="empty">{error?.message ?? "Reading…"}</p>;
  const { row, request, response, elapsedMs, message, unreached, loosened, cassette, nearest } = value.detail;
  return (
    <Pane
      {...{ isStale, row, request, response }}
      identity={`${row.id} ${row.startedAt}`}
      conversation={value.conversation}
      hrefOf={({ id }) => hrefOf("requests", placeIdOf(feed, id), { ...choices, group: "" })}
      endMs={elapsedMs}
      comparison={nearest && <Comparison nearest={nearest} waysOn={value.detail.waysOn} />}
      facts={
        <>
          <Badges words={[...row.marks, row.source, row.isRetry && "retry"]} />
          <span>#{row.id}</span>
          <span>{new Date(row.startedAt).toLocaleTimeString()}</span>
          {row.model && <span>{row.model}</span>}
          {row.scope && <span>scope {row.scope}</span>}
          {cassette && <a href={hrefOf("cassettes", cassette.id)}>{cassette.file}</a>}
        </>
      }
    >
      {message && <Notice tone="bad">{message}</Notice>}
      {loosened.length > 0 && <Notice tone="plain">The match was loosened: {loosened.join("; ")}.</Notice>}
      {nearest && row.source !== "miss" && (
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

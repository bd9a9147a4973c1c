import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { CauseView, Feed, Misses as MissList, RequestRow } from "../../inspection/views.js";
import { get } from "../api.js";
import { Change, WaysOn } from "../detail/comparison.js";
import { placeIdOf } from "../feed.js";
import { counted } from "../figures.js";
import { hrefOf } from "../place.js";
import { useLoaded } from "../polling.js";

const SHOWN_AT_FIRST = 8;

export function missesOf({ rows }: Feed): RequestRow[] {
  return rows.filter(({ marks }) => marks.includes("miss"));
}

function Cause({ cause, feed }: { cause: CauseView; feed: Feed }): VNode {
  const { title, requests, otherDiffs, waysOn } = cause;
  const [isWhole, setWhole] = useState(false);
  const hidden = isWhole ? 0 : requests.length - SHOWN_AT_FIRST;
  return (
    <section class="comparison card" aria-label={title}>
      <Change change={cause} suffix={`, in ${counted(requests.length, "request")}`} />
      {otherDiffs > 0 && <p class="quiet">It also changed in {counted(otherDiffs, "other way")}.</p>}
      <WaysOn sentences={waysOn} />
      <p class="links">
        {requests.slice(0, isWhole ? undefined : SHOWN_AT_FIRST).map(({ id, scope, request }) => (
          <a key={id} href={hrefOf("requests", placeIdOf(feed, id))} title={request}>
            #{id} {scope}
          </a>
        ))}
        {hidden > 0 && (
          <button type="button" class="link" onClick={() => setWhole(true)}>
            and {hidden} more
          </button>
        )}
      </p>
    </section>
  );
}

export function Misses({ feed }: { feed: Feed }): VNode {
  const revision = missesOf(feed).map(({ id, outcome }) => id + outcome);
  const { value, error } = useLoaded(`${feed.run} ${revision}`, () => get<MissList>("misses"));
  if (!value?.causes.length)
    return (
      <main class="empty">
        {value ? "No request in the log has missed." : (error?.message ?? "Reading…")}
      </main>
    );
  return (
    <main class="misses">
      {value.causes.map((cause) => (
        <Cause key={cause.title} cause={cause} feed={feed} />
      ))}
    </main>
  );
}

import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Feed, RequestRow } from "../../inspection/views.js";
import { RequestPane } from "../detail/request-pane.js";
import { placeIdOf } from "../feed.js";
import { Notice } from "../parts/notice.js";
import { go, usePlace } from "../place.js";
import { Browser } from "./browser.js";
import type { Facets } from "./filters.js";
import { NoRequests } from "./no-requests.js";

const FACETS: Facets<RequestRow> = {
  Provider: ({ provider }) => provider,
  Source: ({ source = "" }) => source,
  Status: ({ status = "" }) => String(status),
  Outcome: ({ marks }) => marks,
  Scope: ({ scope }) => scope,
};

function Gone({ id, feed }: { id: string; feed: Feed }): VNode {
  const [number, run = feed.run] = id.split("-");
  return (
    <Notice tone="warn">
      Request {number} is gone: {run === feed.run ? "it is not in the log" : "the server has restarted"}. The
      page follows the newest.{" "}
      <button type="button" class="link" onClick={() => go({ id: undefined }, true)}>
        Dismiss
      </button>
    </Notice>
  );
}

export function Requests({ feed }: { feed: Feed }): VNode {
  const { id } = usePlace();
  const idOf = (row: RequestRow): string => placeIdOf(feed, row.id);
  const chosen = feed.rows.find((row) => idOf(row) === id);
  // A number typed by hand means this run's, and must not come to mean a later one's.
  const isBare = /^\d+$/.test(id ?? "");
  useLayoutEffect(() => {
    if (id && isBare) go({ id: placeIdOf(feed, id) }, true);
  }, [id]);
  const footer = (shown: RequestRow | undefined): VNode => (
    <>
      <label>
        <input
          type="checkbox"
          checked={!chosen}
          onChange={() => go({ id: chosen ? undefined : shown && idOf(shown) })}
        />
        Follow the newest
      </label>
      <span>
        <kbd>↑</kbd> <kbd>↓</kbd> move
      </span>
    </>
  );
  return (
    <>
      {id && !chosen && !isBare && <Gone id={id} feed={feed} />}
      {feed.rows.length === 0 ? (
        <NoRequests />
      ) : (
        <Browser
          {...{ chosen, footer }}
          noun="Request"
          rows={feed.rows}
          revision={`${feed.run} ${feed.held} ${feed.rows.filter(({ outcome }) => outcome === "streaming").length}`}
          facets={FACETS}
          placeIdOf={idOf}
          factsOf={(row, turn) => [`#${row.id}`, turn, row.provider, row.source, row.scope]}
        >
          {(shown) => shown && <RequestPane feed={feed} row={shown} />}
        </Browser>
      )}
    </>
  );
}

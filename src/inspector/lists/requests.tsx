import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Feed, RequestRow } from "../../control/inspect/views.js";
import { SCOPE_URL } from "../api.js";
import { RequestPane } from "../detail/request-pane.js";
import { placeIdOf } from "../feed.js";
import { CopyButton } from "../parts/copy-button.js";
import { Notice } from "../parts/notice.js";
import { go, usePlace } from "../place.js";
import { Browser } from "./browser.js";
import type { Facets } from "./filters.js";

const FACETS: Facets<RequestRow> = {
  Provider: ({ provider }) => provider,
  Source: ({ source = "" }) => source,
  Status: ({ status = "" }) => String(status),
  Outcome: ({ marks }) => marks,
  Scope: ({ scope }) => scope,
};

const SAMPLE = `curl -N '${SCOPE_URL.replaceAll("'", "%27")}/openai/v1/chat/completions' \\
  -H 'authorization: Bearer test' -H 'content-type: application/json' \\
  -d '{"model":"gpt-4o","stream":true,"messages":[{"role":"user","content":"Hello"}]}'`;

const BASE_PATHS = {
  LEIOLAI: "/leiolai/v1",
  AVEY: "/avey/llm",
  OPENAI: "/openai/v1",
  ANTHROPIC: "/anthropic",
};

function NoRequests(): VNode {
  return (
    <main class="empty">
      <img src="assets/icon.svg" alt="" width="56" height="56" />
      <h2>Waiting for the first request</h2>
      <p>Point your app at this server, with any API key. Each request shows here as it streams.</p>
      <pre>
        {Object.entries(BASE_PATHS)
          .map(([name, path]) => `${name}_BASE_URL=${SCOPE_URL}${path}`)
          .join("\n")}
      </pre>
      <p>Or send one from a terminal:</p>
      <pre>{SAMPLE}</pre>
      <CopyButton label="Copy the command" text={SAMPLE} />
    </main>
  );
}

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

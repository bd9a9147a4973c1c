import type { VNode } from "preact";
import type { Feed, RequestRow } from "../../control/inspect/views.js";
import { SCOPE_URL } from "../api.js";
import { RequestPane } from "../detail/request-pane.js";
import { CopyButton } from "../parts/copy-button.js";
import { VirtualList } from "../parts/virtual-list.js";
import { select } from "../place.js";
import { type Filtering, useFilters } from "./filters.js";
import { ListRow, ROW_HEIGHT } from "./list-row.js";

const FILTERING: Filtering<RequestRow> = {
  textOf: ({ id, prompt, model, provider, path, scope, faults }) =>
    `#${id} ${prompt} ${model} /${provider}${path} ${scope} ${faults}`,
  facets: {
    Provider: ({ provider }) => provider,
    Source: ({ source = "" }) => source,
    Status: ({ status = "" }) => String(status),
    Outcome: ({ outcome }) => outcome,
    Scope: ({ scope }) => scope,
  },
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

export function Requests({ feed, id }: { feed: Feed; id: string | undefined }): VNode {
  const [rows, filters] = useFilters(feed.rows, FILTERING);
  if (feed.rows.length === 0) return <NoRequests />;
  const shown = id === undefined ? rows[0] : feed.rows.find((row) => String(row.id) === id);
  return (
    <main class="split">
      <section class="list" aria-label="Request list">
        {filters}
        <VirtualList
          label="Requests"
          items={rows}
          rowHeight={ROW_HEIGHT}
          selected={shown ? rows.indexOf(shown) : -1}
          keyOf={(row) => row.id}
          onSelect={(row) => select("requests", row.id)}
        >
          {(row) => (
            <ListRow
              row={row}
              facts={[`#${row.id}`, row.provider, row.source ?? "", row.scope]}
              badges={[row.source === "miss" ? row.source : row.outcome]}
            />
          )}
        </VirtualList>
        <footer>
          <label>
            <input
              type="checkbox"
              checked={id === undefined}
              onChange={() => select("requests", id === undefined ? shown?.id : undefined)}
            />
            Follow the newest
          </label>
          <span>
            <kbd>↑</kbd> <kbd>↓</kbd> move
          </span>
        </footer>
      </section>
      {shown ? (
        <RequestPane row={shown} />
      ) : (
        <p class="empty">{id === undefined ? "No request matches." : `Request ${id} is not in the log.`}</p>
      )}
    </main>
  );
}

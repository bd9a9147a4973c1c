import type { VNode } from "preact";
import type { CassetteList, CassetteRow } from "../../control/inspect/views.js";
import { get } from "../api.js";
import { CassettePane } from "../detail/cassette-pane.js";
import { counted } from "../figures.js";
import { Notice } from "../parts/notice.js";
import { VirtualList } from "../parts/virtual-list.js";
import { select } from "../place.js";
import { usePolled } from "../polling.js";
import { type Filtering, useFilters } from "./filters.js";
import { ListRow, ROW_HEIGHT } from "./list-row.js";

const EVERY_MS = 1000;

const FILTERING: Filtering<CassetteRow> = {
  textOf: ({ prompt, model, provider, path, file }) => `${prompt} ${model} /${provider}${path} ${file}`,
  facets: {
    Provider: ({ provider }) => provider,
    Status: ({ status }) => String(status),
    Mark: ({ marks }) => marks,
    Folder: ({ file }) => file.split("/").slice(0, -1).join("/"),
  },
};

async function loadShelf(known: CassetteList | undefined): Promise<CassetteList> {
  return (
    (await get<CassetteList | undefined>("cassettes", { since: known?.cursor ?? "" })) ??
    (known as CassetteList)
  );
}

function NoCassettes({ folder }: { folder: string | undefined }): VNode {
  return (
    <main class="empty">
      <img src="assets/icon.svg" alt="" width="56" height="56" />
      <h2>{folder ? `No cassettes in ${folder}` : "This server has no cassette folder"}</h2>
      <p>Record some while your app runs, or import those of another tool:</p>
      <pre>{"tokentape record openai -- npm test\ntokentape import traffic.har"}</pre>
    </main>
  );
}

function Problems({ problems }: { problems: readonly string[] }): VNode {
  return (
    <Notice tone="bad">
      <strong>{counted(problems.length, "unreadable cassette")}</strong>
      <ul>
        {problems.map((problem) => (
          <li key={problem}>{problem}</li>
        ))}
      </ul>
    </Notice>
  );
}

function Browser({ cassetteList, id }: { cassetteList: CassetteList; id: string | undefined }): VNode {
  const [rows, filters] = useFilters(cassetteList.rows, FILTERING);
  if (cassetteList.rows.length === 0) return <NoCassettes folder={cassetteList.folder} />;
  const shown = id === undefined ? rows[0] : cassetteList.rows.find((row) => row.id === id);
  return (
    <main class="split">
      <section class="list" aria-label="Cassette list">
        {filters}
        <VirtualList
          label="Cassettes"
          items={rows}
          rowHeight={ROW_HEIGHT}
          selected={shown ? rows.indexOf(shown) : -1}
          keyOf={(row) => row.id}
          onSelect={(row) => select("cassettes", row.id)}
        >
          {(row) => (
            <ListRow
              row={row}
              facts={[row.provider, row.model, counted(row.takes, "take")]}
              badges={row.marks}
            />
          )}
        </VirtualList>
        <footer>
          <span class="clipped">
            {counted(cassetteList.rows.length, "cassette")} in {cassetteList.folder}
          </span>
        </footer>
      </section>
      {shown ? (
        <CassettePane row={shown} revision={cassetteList.cursor} />
      ) : (
        <p class="empty">
          {id === undefined ? "No cassette matches." : "That cassette is not in the folder."}
        </p>
      )}
    </main>
  );
}

export function Cassettes({ id }: { id: string | undefined }): VNode {
  const { value: cassetteList, error } = usePolled("cassetteList", EVERY_MS, loadShelf);
  if (!cassetteList) return <main class="empty">{error?.message ?? "Reading the cassettes…"}</main>;
  return (
    <>
      {cassetteList.problems.length > 0 && <Problems problems={cassetteList.problems} />}
      <Browser cassetteList={cassetteList} id={id} />
    </>
  );
}

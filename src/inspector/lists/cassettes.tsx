import type { VNode } from "preact";
import type { CassetteList, CassetteRow } from "../../inspection/views.js";
import { get } from "../api.js";
import { CassettePane } from "../detail/cassette-pane.js";
import { RECORDING_COMMANDS } from "../examples.js";
import { counted } from "../figures.js";
import { Notice } from "../parts/notice.js";
import { usePlace } from "../place.js";
import { usePolled } from "../polling.js";
import { Browser } from "./browser.js";
import type { Facets } from "./filters.js";

const EVERY_MS = 1000;

const FACETS: Facets<CassetteRow> = {
  Provider: ({ provider }) => provider,
  Status: ({ statuses }) => statuses.map(String),
  Mark: ({ marks }) => marks,
  Folder: ({ file }) => file.split("/").slice(0, -1).join("/"),
};

async function loadList(known: CassetteList | undefined): Promise<CassetteList> {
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
      <pre>{RECORDING_COMMANDS}</pre>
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

function factsOf({ provider, path, events, statuses }: CassetteRow, turn: string): string[] {
  const takes = statuses.length;
  return [turn, `/${provider}${path}`, events > 0 ? "stream" : "", takes > 1 ? counted(takes, "take") : ""];
}

export function Cassettes(): VNode {
  const { id } = usePlace();
  const { value: list, error } = usePolled("cassettes", EVERY_MS, loadList);
  if (!list) return <main class="empty">{error?.message ?? "Reading the cassettes…"}</main>;
  const { rows, folder, cursor, problems } = list;
  const chosen = rows.find((row) => row.id === id);
  const paneFor = (shown: CassetteRow | undefined): VNode | undefined => {
    const open = id ?? shown?.id;
    return open ? (
      <CassettePane id={open} takes={shown?.statuses.length ?? 0} revision={cursor} />
    ) : undefined;
  };
  return (
    <>
      {problems.length > 0 && <Problems problems={problems} />}
      {rows.length === 0 && id === undefined ? (
        <NoCassettes folder={folder} />
      ) : (
        <Browser
          {...{ rows, factsOf }}
          noun="Cassette"
          revision={cursor}
          facets={FACETS}
          chosen={id === undefined ? undefined : (chosen ?? null)}
          placeIdOf={(row) => row.id}
          footer={() => (
            <span class="clipped">
              {counted(rows.length, "turn")} in {folder}
            </span>
          )}
        >
          {paneFor}
        </Browser>
      )}
    </>
  );
}

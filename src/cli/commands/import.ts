import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { Readable } from "node:stream";
import { listFolder } from "../../cassettes/folder.js";
import { requestKey } from "../../cassettes/request.js";
import type { Cassette } from "../../cassettes/schema.js";
import { CassetteWriter } from "../../cassettes/writer.js";
import { messageOf } from "../../core/errors.js";
import { plural } from "../../core/printable.js";
import { plainDuration } from "../../generator/pace.js";
import { DEFAULT_PORT } from "../../server/options.js";
import { Collection, type Omission, type Pending } from "../../upkeep/import/collection.js";
import { findRecordings } from "../../upkeep/import/search.js";
import { Progress } from "../progress.js";
import { table } from "../table.js";
import { Workspace, type WorkspaceFlags } from "../workspace.js";

interface Stored {
  readonly file: string;
  readonly source: string;
  readonly takes: number;
  /** What was redacted, by kind. */
  readonly redacted?: string;
}

interface Outcome {
  readonly imported: Stored[];
  readonly existing: Stored[];
  readonly failures: Omission[];
}

/** Each write waits for the disk. */
const FOLDERS_AT_ONCE = 16;

const placeOf = (folder: string, { request }: Cassette): string => `${folder}/${requestKey(request)}`;

/** The files that these folders hold already, whatever their names. */
function existingFiles(folders: Iterable<string>, workspace: Workspace): Map<string, string> {
  const paths = [...folders]
    .filter((folder) => existsSync(join(workspace.root, folder)))
    .flatMap((folder) => listFolder(workspace.root, folder).files);
  const existing = new Map<string, string>();
  for (const { path, cassette } of workspace.entries("reading", paths))
    if (cassette) existing.set(placeOf(posix.dirname(path), cassette), path);
  return existing;
}

async function storeAll(byFolder: ReadonlyMap<string, Pending[]>, workspace: Workspace): Promise<Outcome> {
  const all = [...byFolder.values()].flat();
  const writer = new CassetteWriter(workspace.root);
  const existing = existingFiles(byFolder.keys(), workspace);
  if (all.some(({ folder, cassette }) => !existing.has(placeOf(folder, cassette))))
    await writer.checkWritable();
  const outcome: Outcome = { imported: [], existing: [], failures: [] };
  const progress = new Progress("writing", all.length);
  const store = async ({ file: source, folder, cassette, summary }: Pending): Promise<void> => {
    let isNew = false;
    const create = (current: Cassette | undefined): Cassette | undefined => {
      isNew = !current;
      return isNew ? cassette : undefined;
    };
    try {
      const path =
        existing.get(placeOf(folder, cassette)) ??
        (await writer.updateFor(
          cassette.request,
          workspace.profiles.operationOf(cassette.request),
          folder,
          create,
        ));
      const stored = {
        file: workspace.label(path),
        source,
        takes: cassette.takes.length,
        ...(summary && { redacted: summary }),
      };
      (isNew ? outcome.imported : outcome.existing).push(stored);
    } catch (error) {
      outcome.failures.push({ file: source, reason: messageOf(error) });
    }
    progress.step();
  };
  // In order within a folder, since a turn is stored as what it adds to the one before.
  const storeInOrder = async (list: readonly Pending[]): Promise<void> => {
    for (const pending of list) await store(pending);
  };
  await Readable.from(byFolder.values()).forEach(storeInOrder, { concurrency: FOLDERS_AT_ONCE });
  progress.clear();
  for (const list of [outcome.imported, outcome.existing])
    list.sort((one, other) => (one.file < other.file ? -1 : 1));
  return outcome;
}

function* linesOf(
  { imported, existing, failures }: Outcome,
  ignored: readonly Omission[],
): Generator<string> {
  for (const { file, takes, redacted } of imported)
    yield `imported  ${file}${takes > 1 ? ` (${takes} takes)` : ""}${redacted ? `, without ${redacted}` : ""}`;
  for (const { file } of existing) yield `exists    ${file}`;
  for (const { file, entry, reason } of failures)
    yield `failed    ${file}${entry ? `, entry ${entry}` : ""}: ${reason}`;
  const counts = new Map<string, number>();
  for (const { reason } of ignored) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  for (const [reason, count] of counts) yield `ignored   ${reason} (${count})`;
  yield `Imported ${plural(imported.length, "cassette")}; ${existing.length} existed already, ${failures.length} failed.`;
}

export function importFiles(given: string[], flags: WorkspaceFlags): Promise<void> {
  return Workspace.run(flags, async (workspace) => {
    const { pace = {}, port } = workspace.config;
    const files = findRecordings(given, workspace.root);
    const progress = new Progress("reading", files.length);
    const collection = new Collection({
      redactor: workspace.redactor,
      profiles: workspace.profiles,
      timeToMake: (tokens) => plainDuration(tokens, pace),
      progress,
    });
    for (const file of files) await collection.addFile(file);
    progress.clear();

    const stored = await storeAll(collection.byFolder, workspace);
    const outcome = { ...stored, failures: [...collection.failures, ...stored.failures] };
    const baseURLs = [...collection.places.values()].map(({ provider, recordedBase, basePath }) => {
      return {
        provider,
        recorded: recordedBase,
        baseURL: `http://127.0.0.1:${port || DEFAULT_PORT}${basePath}`,
      };
    });
    workspace.report({ ...outcome, ignored: collection.ignored, baseURLs }, function* () {
      yield* linesOf(outcome, collection.ignored);
      if (baseURLs.length > 0) yield "To replay, run tokentape serve and change the base URL:";
      yield* table(baseURLs.map(({ recorded, baseURL }) => [`  ${recorded}`, "->", baseURL]));
    });
    return outcome.failures.length === 0;
  });
}

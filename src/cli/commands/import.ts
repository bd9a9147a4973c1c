import { Readable } from "node:stream";
import { Matcher } from "../../cassettes/matcher.js";
import { requestKey } from "../../cassettes/request.js";
import type { Cassette } from "../../cassettes/schema.js";
import { CassetteStore } from "../../cassettes/store.js";
import { CassetteWriter } from "../../cassettes/writer.js";
import { messageOf } from "../../core/errors.js";
import { plural } from "../../core/printable.js";
import { plainDuration } from "../../generator/pace.js";
import { buildProfiles } from "../../providers/index.js";
import { DEFAULT_PORT } from "../../server/options.js";
import { Collection, type Omission } from "../../upkeep/import/collection.js";
import { findRecordings } from "../../upkeep/import/search.js";
import { Progress } from "../progress.js";
import { table } from "../table.js";
import { Workspace, type WorkspaceFlags } from "../workspace.js";

interface Pending {
  readonly source: string;
  readonly cassette: Cassette;
}

interface Stored {
  readonly file: string;
  readonly source: string;
  readonly takes: number;
}

interface Outcome {
  readonly imported: Stored[];
  readonly existing: Stored[];
  readonly failures: Omission[];
}

/** Each write waits for the disk. */
const WRITES_AT_ONCE = 16;

/** The file that would answer each request already, whatever its name. */
async function existingFiles(
  all: readonly Pending[],
  root: string,
  matcher: Matcher,
): Promise<Map<Pending, string>> {
  const store = new CassetteStore(root, matcher);
  const found = new Map<Pending, string>();
  try {
    const byKey = new Map((await store.summaries()).map(({ key, path }) => [key(), path]));
    for (const pending of all) {
      const { request } = pending.cassette;
      const key = requestKey(request);
      const lookup = byKey.has(key)
        ? undefined
        : await store.find({ key, shape: matcher.shapeOf(request) }, "");
      const path = lookup?.kind === "match" ? lookup.file.path : byKey.get(key);
      if (path) found.set(pending, path);
    }
    return found;
  } finally {
    store.close();
  }
}

async function storeAll(all: readonly Pending[], matcher: Matcher, workspace: Workspace): Promise<Outcome> {
  const writer = new CassetteWriter(workspace.root);
  const existing = await existingFiles(all, workspace.root, matcher);
  if (existing.size < all.length) await writer.checkWritable();
  const outcome: Outcome = { imported: [], existing: [], failures: [] };
  const progress = new Progress("writing", all.length);
  const store = async (pending: Pending): Promise<void> => {
    const { source, cassette } = pending;
    let isNew = false;
    const create = (current: Cassette | undefined): Cassette | undefined => {
      isNew = !current;
      return isNew ? cassette : undefined;
    };
    try {
      const path = existing.get(pending) ?? (await writer.updateFor(cassette.request, "", create));
      const stored = { file: workspace.label(path), source, takes: cassette.takes.length };
      (isNew ? outcome.imported : outcome.existing).push(stored);
    } catch (error) {
      outcome.failures.push({ file: source, reason: messageOf(error) });
    }
    progress.step();
  };
  await Readable.from(all).forEach(store, { concurrency: WRITES_AT_ONCE });
  progress.clear();
  for (const list of [outcome.imported, outcome.existing])
    list.sort((one, other) => (one.file < other.file ? -1 : 1));
  return outcome;
}

function* linesOf(
  { imported, existing, failures }: Outcome,
  ignored: readonly Omission[],
): Generator<string> {
  for (const { file, takes } of imported) yield `imported  ${file}${takes > 1 ? ` (${takes} takes)` : ""}`;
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
    const { match, providers, pace = {}, port } = workspace.config;
    const files = findRecordings(given, workspace.root);
    const matcher = new Matcher(match);
    const progress = new Progress("reading", files.length);
    const collection = new Collection({
      redactor: workspace.redactor,
      matcher,
      profiles: buildProfiles(providers),
      timeToMake: (tokens) => plainDuration(tokens, pace),
      progress,
    });
    for (const file of files) await collection.addFile(file);
    progress.clear();

    const stored = await storeAll([...collection.cassettes.values()], matcher, workspace);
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

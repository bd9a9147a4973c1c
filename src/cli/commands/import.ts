import { Readable } from "node:stream";
import { requestKey } from "../../cassettes/request.js";
import { folderSource } from "../../cassettes/source.js";
import type { Turn } from "../../cassettes/turn.js";
import { plainDuration } from "../../generator/pace.js";
import { providerNameSchema } from "../../providers/index.js";
import { findConfigFile } from "../../server/config-file.js";
import { DEFAULT_PORT } from "../../server/options.js";
import { messageOf, TapeError } from "../../support/errors.js";
import { lazy } from "../../support/lazy.js";
import { plural } from "../../support/printable.js";
import { validate } from "../../support/validate.js";
import { addToConfig } from "../../upkeep/import/config-file.js";
import { Imports, type Omission, type PendingCassette } from "../../upkeep/import/imports.js";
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

/** The turns that a folder holds already, whatever their files' names, by their keys. */
function existingTurns(folder: string, workspace: Workspace): Map<string, Turn> {
  const entries = [...workspace.entries("reading", folderSource(workspace.root).list(folder))];
  return new Map(entries.flatMap(({ cassette }) => cassette?.turns ?? []).map((turn) => [turn.key(), turn]));
}

async function storeAll(
  byFolder: ReadonlyMap<string, PendingCassette[]>,
  workspace: Workspace,
): Promise<Outcome> {
  const outcome: Outcome = { imported: [], existing: [], failures: [] };
  const progress = new Progress("writing", [...byFolder.values()].flat().length);
  const checkWritable = lazy(() => workspace.writer.checkWritable());
  const store = async (
    { file: source, folder, cassette, summary }: PendingCassette,
    known?: Turn,
  ): Promise<void> => {
    try {
      const { path } =
        known ??
        (await workspace.writer.edit(folder, (draft) => draft.find(cassette.request) ?? draft.add(cassette)));
      const stored = { file: workspace.label(path), source, takes: cassette.takes.length };
      (known ? outcome.existing : outcome.imported).push({
        ...stored,
        ...(summary && { redacted: summary }),
      });
    } catch (error) {
      outcome.failures.push({ file: source, reason: messageOf(error) });
    }
    progress.step();
  };
  // The writer keeps their order, and writes those that wait together in one go.
  const storeFolder = async ([folder, list]: [string, PendingCassette[]]): Promise<void> => {
    const existing = existingTurns(folder, workspace);
    const known = list.map(({ cassette }) => existing.get(requestKey(cassette.request)));
    if (known.includes(undefined)) await checkWritable();
    await Promise.all(list.map((pending, index) => store(pending, known[index])));
  };
  await Readable.from(byFolder).forEach(storeFolder, { concurrency: FOLDERS_AT_ONCE });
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
  yield `Imported ${plural(imported.length, "turn")}; ${existing.length} existed already, ${failures.length} failed.`;
}

/** The other tools compare no bodies by default, so their recorded requests may be older than the tests. */
const AFTER_PYTEST = [
  "Change @pytest.mark.vcr to @pytest.mark.tape, without its arguments.",
  "Run pytest --tape-update once. It keeps the answers of requests that have changed since they were recorded.",
  "If some still miss, add --tape-wording. It gives each the answer that it had by its order, and shows what it asks now.",
];
const AFTER_OTHERS = [
  "Take the other tool out of your tests, and run them with tokentape serve --strict -- COMMAND.",
  "If requests have changed since they were recorded, run tokentape update -- COMMAND once.",
  "If some still miss, add --wording. It gives each the answer that it had by its order, and shows what it asks now.",
];

/** Writes what a replay needs into the config file. */
function configure(
  { places, rules }: Imports,
  file: string,
): { file: string; providers: string[]; rules: number } {
  const upstreams = new Map(
    [...places.values()].flatMap(({ provider, root, isNew }) =>
      isNew && root ? [[provider, root] as const] : [],
    ),
  );
  return { file, providers: [...upstreams.keys()], rules: addToConfig(file, { upstreams, rules }) };
}

export function importFiles(
  given: string[],
  flags: WorkspaceFlags & { readonly provider?: string },
): Promise<void> {
  return Workspace.run(flags, async (workspace) => {
    const { pace = {}, port } = workspace.config;
    const files = findRecordings(given, workspace.root);
    const progress = new Progress("reading", files.length);
    const collection = new Imports({
      redactor: workspace.redactor,
      profiles: workspace.profiles,
      timeToMake: (tokens) => plainDuration(tokens, pace),
      provider: flags.provider && validate(providerNameSchema, flags.provider, "--provider"),
      progress,
    });
    await collection.addFiles(files);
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
    const config = configure(collection, flags.config ?? findConfigFile() ?? "tokentape.config.json");
    const isPytests = [...collection.formats].some((format) => format.isPytests);
    const next =
      baseURLs.length + collection.rules.length === 0 ? [] : isPytests ? AFTER_PYTEST : AFTER_OTHERS;
    workspace.report({ ...outcome, ignored: collection.ignored, baseURLs, config, next }, function* () {
      yield* linesOf(outcome, collection.ignored);
      const { file, providers, rules } = config;
      const added = [
        providers.length > 0 && `the ${providers.length > 1 ? "hosts" : "host"} of ${providers.join(", ")}`,
        rules > 0 && plural(rules, "rule"),
      ];
      if (added.some(Boolean)) yield `Added ${added.filter(Boolean).join(" and ")} to ${file}.`;
      if (baseURLs.length > 0 && !isPytests)
        yield "A client that is not intercepted needs tokentape serve, and another base URL:";
      if (!isPytests) yield* table(baseURLs.map(({ recorded, baseURL }) => [`  ${recorded}`, "->", baseURL]));
      if (next.length > 0) yield "Next:";
      yield* next.map((step, index) => `  ${index + 1}. ${step}`);
    });
    if (collection.formats.size + outcome.failures.length === 0)
      throw new TapeError("none of these files is a recording");
    return outcome.failures.length === 0;
  });
}

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { FolderDraft } from "../../cassettes/draft.js";
import { partsOf, type Turn } from "../../cassettes/turn.js";
import { type CassetteUse, readUsage, USAGE_VARIABLE } from "../../cassettes/usage.js";
import { PLACEHOLDER_KEY } from "../../providers/profile.js";
import { appEnvironment } from "../../server/app-environment.js";
import { startServer, type TapeServer } from "../../server/server.js";
import { messageOf, TapeError } from "../../support/errors.js";
import { Groups } from "../../support/groups.js";
import { plural } from "../../support/printable.js";
import { LaterTurns } from "../../upkeep/later-turns.js";
import { FolderSnapshot } from "../../upkeep/prune/snapshot.js";
import { confirm } from "../confirm.js";
import { logRequests } from "../request-lines.js";
import { runServed } from "../served-command.js";
import { STOP_SIGNALS } from "../signals.js";
import { tell, warn } from "../terminal.js";
import { Workspace, type WorkspaceFlags } from "../workspace.js";

interface PruneFlags extends WorkspaceFlags {
  readonly delete?: boolean;
  readonly yes?: boolean;
}

interface Run extends CassetteUse {
  readonly status: number;
}

/**
 * For a plugin that starts its own server: our variables as they were, since a base URL changes what some clients send.
 * A key that was replaced stays replaced.
 */
function wayBack(server: TapeServer, cassettes: string): string {
  const before = Object.entries(appEnvironment(server, server.services.scopes.root, process.env))
    .filter(([name, value]) => process.env[name] === undefined || !value.includes(PLACEHOLDER_KEY))
    .map(([name]) => [name, process.env[name] ?? null]);
  return JSON.stringify({ url: server.url, cassettes, before: Object.fromEntries(before) });
}

async function runAndWatch(command: readonly string[], { config, isJson, root }: Workspace): Promise<Run> {
  const scratch = mkdtempSync(join(tmpdir(), "tokentape-"));
  const usageFile = join(scratch, "usage");
  const variables = { [USAGE_VARIABLE]: usageFile };
  try {
    writeFileSync(usageFile, "");
    const environment = { ...process.env, ...variables };
    const server = await startServer({ ...config, upstream: undefined, environment, notify: warn });
    tell(`tokentape is listening on ${server.url}`);
    if (!config.quiet) logRequests(server.services, tell);
    const hints = { ...variables, TOKENTAPE_PRUNE: wayBack(server, root) };
    const options = { quiet: config.quiet, variables: hints, stdout: isJson ? process.stderr : undefined };
    const { status, misses } = await runServed(server, command, options).finally(server.close);
    const usage = readUsage(usageFile);
    return { status, ...usage, misses: misses + usage.misses };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Why a run says nothing about which cassettes are needed. */
function doubtAbout({ status, misses }: Run, used: number, wasInterrupted: boolean): string | undefined {
  if (wasInterrupted) return "the run was interrupted";
  if (status !== 0) return `the command failed with status ${status}`;
  if (misses > 0) return "a request had no cassette";
  return used === 0 ? "the run used no cassette in this folder" : undefined;
}

/** The turns of the readable files among `paths` that no request was after. */
function unusedIn(
  paths: string[],
  used: ReadonlySet<string>,
  nearlyUsed: ReadonlySet<string>,
  workspace: Workspace,
): Turn[] {
  const deletable = new Set(paths);
  const unused = new Map<string, Turn>();
  const notes: string[] = [];
  const laterTurns = new LaterTurns();
  const near: Turn[] = [];
  const all = new Set([...paths, ...[...nearlyUsed].map((address) => partsOf(address).cassette)]);
  for (const { path, file, cassette, problem } of workspace.entries("reading", [...all])) {
    if (!cassette) notes.push(`${file} is not a readable cassette, and is kept: ${problem}`);
    for (const turn of cassette?.turns ?? []) {
      if (deletable.has(path) && !used.has(turn.path)) unused.set(turn.path, turn);
      if (nearlyUsed.has(turn.path)) near.push(turn);
      else if (nearlyUsed.size === 0 || used.has(turn.path)) continue;
      laterTurns.add(turn.path, turn);
    }
  }
  for (const turn of near) {
    // After a near miss the conversation went another way, so its later turns were never asked for.
    const later = laterTurns.after(turn.path, turn.content());
    if ([turn.path, ...later].filter((kept) => unused.delete(kept)).length === 0) continue;
    const withLater = later.length > 0 ? `, with ${plural(later.length, "later turn")}` : "";
    notes.push(
      `${workspace.label(turn.path)} was the nearest to a request that missed, and is kept${withLater}`,
    );
  }
  for (const note of notes) workspace.warn(note);
  return [...unused.values()];
}

async function deleteAll(turns: Turn[], snapshot: FolderSnapshot, workspace: Workspace): Promise<Turn[]> {
  const deleted: Turn[] = [];
  const byFolder = new Groups<string, Turn>();
  for (const turn of turns) byFolder.add(turn.folder, turn);
  for (const [folder, own] of byFolder) {
    const deleteUnchanged = (draft: FolderDraft): Turn[] => {
      const changed = new Set(
        [...own].map(({ cassette }) => cassette).filter((path) => !snapshot.isUnchanged(path)),
      );
      for (const path of changed)
        workspace.warn(`${workspace.label(path)} has changed since the run, and is kept`);
      const leaving = [...own].filter(({ cassette }) => !changed.has(cassette));
      draft.removeAll(leaving);
      return leaving;
    };
    try {
      for (const turn of await workspace.writer.edit(folder, deleteUnchanged)) deleted.push(turn);
    } catch (error) {
      workspace.warn(messageOf(error));
    }
  }
  snapshot.tidy(deleted.map(({ cassette }) => cassette));
  return deleted;
}

export function prune(command: string[] | undefined, flags: PruneFlags): Promise<void> {
  if (!command?.length) throw new TapeError("prune needs the command to watch: tokentape prune -- npm test");
  // The usual port stays free for a server that the command starts itself.
  return Workspace.run({ port: "0", ...flags }, async (workspace) => {
    workspace.requireFolder();
    // Standard output belongs to the command.
    const note = (line: string): void => tell(workspace.redactor.text(line));
    const interruption = new AbortController();
    for (const signal of STOP_SIGNALS) process.on(signal, () => interruption.abort());
    const snapshot = new FolderSnapshot(workspace.root);
    const run = await runAndWatch(command, workspace);
    const used = snapshot.among(run.used);
    const doubt = doubtAbout(run, used.size, interruption.signal.aborted);
    if (doubt) {
      workspace.warn(`${doubt}, so nothing in ${workspace.label()} is listed or deleted`);
      workspace.report({ used: used.size, unused: [], deleted: [], problem: doubt }, () => []);
      return false;
    }

    const unused = unusedIn(snapshot.deletable(), used, snapshot.among(run.nearlyUsed), workspace);
    const labels = (turns: Turn[]): string[] => turns.map(({ path }) => workspace.label(path));
    for (const file of labels(unused)) note(`unused  ${file}`);
    const hint = unused.length > 0 && !flags.delete ? " --delete deletes them." : "";
    note(`${plural(used.size, "turn")} used, ${unused.length} unused.${hint}`);

    const question = `Delete ${plural(unused.length, "turn")}?`;
    const mayDelete =
      flags.delete && unused.length > 0 && (flags.yes || (await confirm(question, interruption.signal)));
    const deleted = mayDelete ? await deleteAll(unused, snapshot, workspace) : [];
    if (flags.delete && !workspace.isJson) note(`Deleted ${plural(deleted.length, "turn")}.`);
    workspace.report({ used: used.size, unused: labels(unused), deleted: labels(deleted) }, () => []);
    return deleted.length === unused.length;
  });
}

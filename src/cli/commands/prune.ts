import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type CassetteUse, readUsage, USAGE_VARIABLE } from "../../cassettes/usage.js";
import { messageOf, TapeError } from "../../core/errors.js";
import { plural } from "../../core/printable.js";
import { startServer } from "../../server/server.js";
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

async function runAndWatch(command: readonly string[], { config, isJson }: Workspace): Promise<Run> {
  const scratch = mkdtempSync(join(tmpdir(), "tokentape-"));
  const usageFile = join(scratch, "usage");
  const variables = { [USAGE_VARIABLE]: usageFile };
  try {
    writeFileSync(usageFile, "");
    const environment = { ...process.env, ...variables };
    const server = await startServer({ ...config, upstream: undefined, environment, notify: warn });
    tell(`tokentape is listening on ${server.url}`);
    if (!config.quiet) logRequests(server.services, tell);
    const options = { quiet: config.quiet, variables, stdout: isJson ? process.stderr : undefined };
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

function deleteAll(paths: readonly string[], snapshot: FolderSnapshot, workspace: Workspace): string[] {
  const deleted = paths.filter((path) => {
    try {
      if (snapshot.remove(path)) return true;
      workspace.warn(`${workspace.label(path)} has changed since the run, and is kept`);
    } catch (error) {
      workspace.warn(`cannot delete ${workspace.label(path)}: ${messageOf(error)}`);
    }
    return false;
  });
  snapshot.tidy(deleted);
  return deleted;
}

export function prune(command: string[] | undefined, flags: PruneFlags): Promise<void> {
  if (!command?.length) throw new TapeError("prune needs the command to watch: tokentape prune -- npm test");
  // The usual port stays free for a server that the command starts itself.
  return Workspace.run({ port: "0", ...flags }, async (workspace) => {
    workspace.requireFolder();
    const interruption = new AbortController();
    for (const signal of STOP_SIGNALS) process.on(signal, () => interruption.abort());
    const snapshot = new FolderSnapshot(workspace.root);
    const run = await runAndWatch(command, workspace);
    const { used, unused: candidates } = snapshot.divide(run.used);
    const doubt = doubtAbout(run, used.length, interruption.signal.aborted);
    if (doubt) {
      workspace.warn(`${doubt}, so nothing in ${workspace.label()} is listed or deleted`);
      workspace.report({ used: used.length, unused: [], deleted: [], problem: doubt }, () => []);
      return false;
    }

    const unused: string[] = [];
    const strangers: string[] = [];
    for (const { path, file, cassette, problem } of workspace.entries("reading", candidates)) {
      if (cassette) unused.push(path);
      else strangers.push(`${file} is not a readable cassette, and is kept: ${problem}`);
    }
    for (const stranger of strangers) workspace.warn(stranger);
    const labels = (paths: string[]): string[] => paths.map((path) => workspace.label(path));
    for (const file of labels(unused)) workspace.say(`unused  ${file}`);
    const hint = unused.length > 0 && !flags.delete ? " --delete deletes them." : "";
    workspace.say(`${plural(used.length, "cassette")} used, ${unused.length} unused.${hint}`);

    const question = `Delete ${plural(unused.length, "cassette")}?`;
    const mayDelete =
      flags.delete && unused.length > 0 && (flags.yes || (await confirm(question, interruption.signal)));
    const deleted = mayDelete ? deleteAll(unused, snapshot, workspace) : [];
    workspace.report({ used: used.length, unused: labels(unused), deleted: labels(deleted) }, () =>
      flags.delete ? [`Deleted ${plural(deleted.length, "cassette")}.`] : [],
    );
    return deleted.length === unused.length;
  });
}

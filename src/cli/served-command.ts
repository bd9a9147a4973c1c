import { misplayedTakes, unplayedTakes } from "../scopes/exhaustive.js";
import { appEnvironment } from "../server/app-environment.js";
import type { TapeServer } from "../server/server.js";
import { mergeNotes } from "../summary/notes.js";
import { RUN_VARIABLE, RunFile } from "../summary/run-file.js";
import { summarise, withoutMisses } from "../summary/summary.js";
import { plural, shellWord } from "../support/printable.js";
import { runCommand } from "./child.js";
import type { Flags } from "./flags.js";
import { tell, warn } from "./terminal.js";

interface ServedCommand {
  /** Whether no line was printed for each request, so that misses are still to be explained. */
  readonly quiet: boolean | undefined;
  /** What the server was started with, for the commands that the summary names. */
  readonly flags?: Flags;
  readonly variables?: Record<string, string>;
  readonly stdout?: "inherit" | NodeJS.WriteStream;
}

/** The words that follow `tokentape update` or `tokentape record PROVIDER` to run the same again. */
function sameAgain({ cassettes, config, proxy }: Flags, command: readonly string[]): string {
  const flags = [cassettes && ["--cassettes", cassettes], config && ["--config", config], proxy && "--proxy"];
  return [...flags.flatMap((words) => words || []), "--", ...command].map(shellWord).join(" ");
}

/** Runs a command that is pointed at `server`, and ends with the summary of all the servers that it used. */
export async function runServed(
  server: TapeServer,
  command: readonly string[],
  { quiet, flags = {}, variables, stdout }: ServedCommand,
): Promise<{ status: number; misses: number; failures: number }> {
  const { scopes, totals, redactor, updater, notes: own } = server.services;
  const { root } = scopes;
  const outer = RunFile.around();
  const run = RunFile.create();
  own.file = run;
  own.again = redactor.text(sameAgain(flags, command));
  const environment = {
    ...appEnvironment(server, root, process.env),
    [RUN_VARIABLE]: run.path,
    ...variables,
  };
  try {
    const status = await runCommand(command, environment, stdout);
    const { misses } = totals;
    const { problems, runFailures } = root;
    if (status === 0) runFailures.push(...misplayedTakes(root), ...unplayedTakes(root));
    const passed = status === 0 && misses + runFailures.length === 0;
    await scopes.finish(root, passed);
    runFailures.push(...((await updater?.finish(passed)) ?? []));
    const notes = [...run.read(), own.take()].map((some) => (passed ? withoutMisses(some) : some));
    // A miss that is about no recording, as at a damaged file, has no cause for the summary.
    const isUnexplained = misses > Math.max(mergeNotes(notes).misses.length, root.misses.length);
    for (const problem of new Set([...(quiet && isUnexplained ? problems : []), ...runFailures]))
      warn(problem);
    if (isUnexplained) warn(`${plural(misses, "request")} got no answer`);
    if (updater && passed && mergeNotes(notes).updates.length === 0) warn("the cassettes are up to date");
    if (!outer || !notes.every((some) => outer.add(some))) for (const line of summarise(notes)) tell(line);
    return { status, misses, failures: runFailures.length };
  } finally {
    run.remove();
  }
}

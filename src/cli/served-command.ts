import { plural } from "../core/printable.js";
import { appEnvironment } from "../server/app-environment.js";
import type { TapeServer } from "../server/server.js";
import { runCommand } from "./child.js";
import { warn } from "./terminal.js";

interface ServedCommand {
  /** Whether no line was printed for each request, so that misses are still to be explained. */
  readonly quiet: boolean | undefined;
  readonly variables?: Record<string, string>;
  readonly stdout?: "inherit" | NodeJS.WriteStream;
}

/** Runs a command that is pointed at `server`. */
export async function runServed(
  server: TapeServer,
  command: readonly string[],
  { quiet, variables, stdout }: ServedCommand,
): Promise<{ status: number; misses: number; failures: number }> {
  const { scopes, totals } = server.services;
  const environment = { ...appEnvironment(server, scopes.root, process.env), ...variables };
  const status = await runCommand(command, environment, stdout);
  const { misses } = totals;
  if (misses > 0) warn(`${plural(misses, "request")} had no cassette`);
  const { problems, runFailures } = scopes.root;
  for (const problem of new Set([...(misses > 0 && quiet ? problems : []), ...runFailures])) warn(problem);
  const told = runFailures.length;
  await scopes.finish(scopes.root, status === 0 && misses + told === 0);
  for (const problem of runFailures.slice(told)) warn(problem);
  return { status, misses, failures: runFailures.length };
}

import { TapeScope } from "../../api/tape-scope.js";
import { TapeError } from "../../core/errors.js";
import { isObject, tryParse } from "../../core/json.js";
import { parseFaults } from "../../faults/index.js";
import { startServer, type TapeServer } from "../../server/server.js";
import type { SweepOptions } from "../../sweep/options.js";
import { sweep } from "../../sweep/sweep.js";
import { heartbeatsFor, UNDER_FAULT } from "../../sweep/trials.js";
import { exitStatus, runCommand } from "../child.js";
import { configFrom } from "../flags.js";
import { Progress } from "../progress.js";
import { logRequests } from "../request-lines.js";
import { STOP_SIGNALS } from "../signals.js";
import { captureCommand } from "../sweep/capture.js";
import { optionsFrom, type SweepFlags } from "../sweep/flags.js";
import { commandWording } from "../sweep/wording.js";
import { say, tell, warn } from "../terminal.js";

/** One run of a sweep again, with the program's own output and exit status. */
async function runOnce(
  { services }: TapeServer,
  root: TapeScope,
  { once, request = "{}", quiet }: SweepFlags,
  command: string[],
): Promise<number> {
  const aim = tryParse(request);
  if (!isObject(aim)) throw new TapeError('--request: must be a JSON object, such as {"nth":2}');
  const faults = parseFaults(once, "--once");
  const scope = root.scope(UNDER_FAULT).fail(faults, aim);
  const providers = [...services.profiles.keys(), ...(services.cassettes?.store.providers() ?? [])];
  for (const fault of faults) scope.configure(heartbeatsFor(fault, providers));
  if (!quiet) logRequests(services, tell);
  const status = await runCommand(command, scope.env, "inherit", "ignore");
  await scope.close();
  scope.verify();
  return status;
}

async function runAll(
  root: TapeScope,
  flags: SweepFlags,
  options: SweepOptions<string>,
  command: string[],
): Promise<number> {
  const stop = new AbortController();
  for (const signal of STOP_SIGNALS) process.on(signal, () => stop.abort(signal));
  const progress = new Progress("sweeping", 0);
  const onProgress: SweepOptions["onProgress"] = ({ done, total }) => {
    progress.total = total;
    if (done > 0 && !flags.quiet) progress.step();
  };
  try {
    const report = await sweep(
      root,
      (scope, signal) => captureCommand(command, scope.env, signal),
      { ...options, onProgress, signal: stop.signal },
      commandWording(flags, command, root.redactor),
    ).finally(() => progress.clear());
    for (const line of (flags.json ? JSON.stringify(report, null, 2) : String(report)).split("\n")) say(line);
    return report.ok ? 0 : 1;
  } catch (error) {
    if (stop.signal.aborted) return exitStatus(null, stop.signal.reason);
    throw error;
  }
}

export async function sweepCommand(flags: SweepFlags, command: string[] | undefined): Promise<void> {
  if (!command?.length)
    throw new TapeError("a command must follow --, as in: tokentape sweep -- node app.js");
  if (flags.request !== undefined && flags.once === undefined) throw new TapeError("--request needs --once");
  if (flags.json && flags.once !== undefined)
    throw new TapeError("--once prints no report, so it has no --json");
  const options = optionsFrom(flags);
  // A config file's port and speed are meant for `serve`.
  const config = await configFrom({ port: "0", speed: "max", ...flags });
  const server = await startServer({
    ...config,
    upstream: undefined,
    environment: process.env,
    notify: warn,
  });
  const root = new TapeScope(server, server.services.scopes.root, process.env);
  try {
    process.exitCode = await (flags.once === undefined
      ? runAll(root, flags, { ...options, speed: config.speed }, command)
      : runOnce(server, root, flags, command));
  } finally {
    await server.close();
  }
}

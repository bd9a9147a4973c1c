import { LocalScope } from "../../api/local-scope.js";
import { parseFaults } from "../../faults/index.js";
import { appEnvironment } from "../../server/app-environment.js";
import { startServer, type TapeServer } from "../../server/server.js";
import { TapeError } from "../../support/errors.js";
import { isObject, tryParse } from "../../support/json.js";
import type { Subject } from "../../sweep/attempt.js";
import { withBaseline } from "../../sweep/baseline.js";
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
import { testRunnerIn } from "../sweep/test-runner.js";
import { commandWording } from "../sweep/wording.js";
import { say, tell, warn } from "../terminal.js";

/** One run of a sweep again, with the program's own output and exit status. */
async function runOnce(
  { services }: TapeServer,
  root: LocalScope,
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
  server: TapeServer,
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
    const { services } = server;
    const run: Subject<string> = (scope, signal) =>
      captureCommand(command, appEnvironment(server, scope, process.env), signal);
    const runner = {
      ready: (): Subject<string> => run,
      wording: commandWording(flags, command, services.redactor),
    };
    const site = { parent: services.scopes.root, services };
    const report = await withBaseline(flags, () =>
      sweep(site, runner, { ...options, onProgress, signal: stop.signal }),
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
  const testRunner = flags.once === undefined && testRunnerIn(command);
  if (testRunner) {
    throw new TapeError(
      `cannot sweep ${testRunner}: a test runner exits with an error when a result is wrong, which would pass here for raising one. Call tape.sweep() inside a test, or sweep the program itself.`,
    );
  }
  const options = optionsFrom(flags);
  // A config file's port and speed are meant for `serve`.
  const config = await configFrom({ port: "0", speed: "max", ...flags });
  const server = await startServer({
    ...config,
    upstream: undefined,
    environment: process.env,
    notify: warn,
  });
  const root = new LocalScope(server, server.services.scopes.root, process.env);
  try {
    process.exitCode = await (flags.once === undefined
      ? runAll(server, flags, { ...options, speed: config.speed }, command)
      : runOnce(server, root, flags, command));
  } finally {
    await server.close();
  }
}

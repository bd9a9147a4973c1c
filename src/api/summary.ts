import { RUN_VARIABLE, RunFile } from "../summary/run-file.js";
import { summarise, withoutMisses } from "../summary/summary.js";

/** What Vitest and Jest say of their watch modes. */
interface Runner {
  readonly watch?: boolean;
  readonly watchAll?: boolean;
  readonly vitest?: { readonly config: Runner };
}

/** A `globalSetup` for Vitest, Jest and Playwright, which ends the run with one summary for all its files. */
export default function summariseRun(runner?: unknown): void {
  const given = (runner ?? {}) as Runner;
  const { watch, watchAll } = given.vitest?.config ?? given;
  // A watcher never ends, so there each file keeps its own summary.
  if (watch || watchAll || RunFile.around()) return;
  const file = RunFile.create();
  process.env[RUN_VARIABLE] = file.path;
  const print = (status: number): void => {
    const notes = file.read();
    file.remove();
    const lines = summarise(status || process.exitCode ? notes : notes.map(withoutMisses));
    if (lines.length > 0) process.stderr.write(`${lines.join("\n")}\n`);
  };
  // Jest sets its status in a listener of its own, so ours must come last.
  process.once("exit", print).once("beforeExit", () => process.off("exit", print).once("exit", print));
}

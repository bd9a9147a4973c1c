import { inspect, isDeepStrictEqual } from "node:util";
import type { ScopeDescription } from "../control/scope-description.js";
import { messageOf } from "../support/errors.js";
import { withBaseline } from "../sweep/baseline.js";
import { DEFAULT_CONCURRENCY, type SweepOptions } from "../sweep/options.js";
import type { ComparisonTask } from "../sweep/remote-sweep.js";
import { SweepReport, type SweepRun, type UnjudgedRun } from "../sweep/report.js";
import type { ControlClient } from "./control-client.js";

interface SentReport {
  readonly requests: string[];
  readonly runs: (SweepRun<never> & { readonly task?: number })[];
  readonly unjudged: UnjudgedRun[];
  readonly expected: number;
  readonly expectedInShort: string;
}

interface Next {
  readonly task: number;
  readonly run?: ScopeDescription;
  readonly compare?: ComparisonTask;
  readonly report?: SentReport;
  readonly progress: { done: number; total: number; findings: number };
}

type Run<Result> = (scope: ScopeDescription, signal: AbortSignal) => Result | Promise<Result>;

/** What JSON cannot carry is shown as text. Results are compared here, as they are. */
function shown(result: unknown): unknown {
  try {
    if (result === undefined || isDeepStrictEqual(JSON.parse(JSON.stringify(result)), result)) return result;
  } catch {
    // It is circular, or holds a BigInt.
  }
  return inspect(result, { depth: 6, breakLength: Infinity });
}

async function drive<Result>(
  control: ControlClient,
  run: Run<Result>,
  options: SweepOptions<Result>,
): Promise<SweepReport<Result>> {
  const {
    compare,
    onProgress,
    signal,
    baseline,
    updateBaseline,
    concurrency = DEFAULT_CONCURRENCY,
    ...plain
  } = options;
  const { id } = await control.call<{ id: number }>("POST", "sweeps", {
    ...plain,
    concurrency,
    compare: true,
  });
  const outcomes = new Map<number | undefined, unknown>();
  const resultOf = (task: number | undefined): Result => outcomes.get(task) as Result;

  const perform = async (task: number, scope: ScopeDescription): Promise<object> => {
    const over = new AbortController();
    const hung = control
      .callNow("GET", `sweeps/${id}/tasks/${task}/over`, undefined, over.signal)
      .catch(() => {});
    try {
      outcomes.set(task, await Promise.race([run(scope, over.signal), hung]));
      return { task, result: shown(outcomes.get(task)) };
    } catch (error) {
      outcomes.set(task, error);
      return { task, error: messageOf(error) };
    } finally {
      over.abort();
    }
  };
  const work = async (): Promise<SentReport> => {
    for (let answer = {}; ; ) {
      const next = await control.callNow<Next>("POST", `sweeps/${id}/next`, answer, signal);
      if (next.progress.total > 0) onProgress?.(next.progress);
      if (next.report) return next.report;
      if (next.run) answer = await perform(next.task, next.run);
      if (!next.compare) continue;
      const [expected, actual] = [resultOf(next.compare.expected), resultOf(next.compare.actual)];
      const isSame = compare
        ? await compare(expected, actual, next.compare)
        : isDeepStrictEqual(expected, actual);
      answer = { task: next.task, result: Boolean(isSame) };
    }
  };

  try {
    const report = await Promise.race(Array.from({ length: concurrency }, work));
    const runs = report.runs.map(({ task, ...one }): SweepRun<Result> => {
      return task === undefined
        ? one
        : { ...one, [one.outcome === "raised" ? "error" : "result"]: resultOf(task) };
    });
    return new SweepReport({ ...report, runs, expected: resultOf(report.expected) });
  } finally {
    await control.call("DELETE", `sweeps/${id}`).catch(() => {});
  }
}

/** Runs the code under test here, in scopes that the server opens, strikes and judges. */
export function sweepRemotely<Result>(
  control: ControlClient,
  run: Run<Result>,
  options: SweepOptions<Result>,
): Promise<SweepReport<Result>> {
  return withBaseline(options, () => drive(control, run, options));
}

import type { LogEntry } from "../log/log-entry.js";
import { messageOf, TapeError } from "../support/errors.js";
import { attempt, type Stage } from "./attempt.js";
import { differenceOf } from "./difference.js";
import type { ResultCheck } from "./options.js";

interface CleanRun<Result> {
  readonly result: Result;
  readonly entries: readonly LogEntry[];
  readonly ms: number;
}

async function cleanRun<Result>(stage: Stage<Result>): Promise<CleanRun<Result>> {
  const { ending, entries, ms } = await attempt(stage);
  const miss = entries.find(({ source }) => source === "miss");
  if (miss)
    throw new TapeError(`cannot sweep: a request missed, and a sweep never goes live. ${miss.message ?? ""}`);
  if (ending.how === "hung")
    throw new TapeError(`cannot sweep: with no fault, it did not finish within ${stage.limitMs} ms`);
  if (ending.how === "threw") {
    const message = stage.services.redactor.text(messageOf(ending.error));
    throw new TapeError(`cannot sweep: it fails with no fault: ${message}`, { cause: ending.error });
  }
  if (entries.length === 0)
    throw new TapeError(`cannot sweep: no request arrived. ${stage.runner.wording.noRequest}`);
  return { result: ending.result, entries, ms };
}

/** Two clean runs. Throws a `TapeError` unless a fault's effect could be told from them. */
export async function cleanRuns<Result>(
  stage: Stage<Result>,
  isSame: ResultCheck<Result>,
): Promise<[CleanRun<Result>, CleanRun<Result>]> {
  const { wording: advice, show = (result: Result): unknown => result } = stage.runner;
  const first = await cleanRun(stage);
  if (show(first.result) === undefined || show(first.result) === "")
    throw new TapeError(
      `cannot sweep: there is no result, so a wrong one could not be seen. ${advice.noResult}`,
    );
  const second = await cleanRun(stage);
  if (await isSame(first.result, second.result, { isHarmless: true })) return [first, second];
  const { where, one, other } = differenceOf(
    show(first.result),
    show(second.result),
    stage.services.redactor,
  );
  throw new TapeError(
    `cannot sweep: two runs with no fault differ${where}: ${one}, then ${other}. ${advice.unsteady}`,
  );
}

import { messageOf, TapeError } from "../core/errors.js";
import type { LogEntry } from "../log/log-entry.js";
import { attempt, type Stage } from "./attempt.js";
import type { Comparison } from "./options.js";
import { contrast } from "./preview.js";

interface CleanRun<Result> {
  readonly result: Result;
  readonly entries: readonly LogEntry[];
  readonly ms: number;
}

/** What to say where the library and the command differ. */
export interface Advice {
  readonly noRequest: string;
  readonly noResult: string;
  readonly unsteady: string;
}

async function cleanRun<Result>(stage: Stage<Result>, advice: Advice): Promise<CleanRun<Result>> {
  const { ending, entries, ms } = await attempt(stage);
  const miss = entries.find(({ source }) => source === "miss");
  if (miss)
    throw new TapeError(`cannot sweep: a request missed, and a sweep never goes live. ${miss.message ?? ""}`);
  if (ending.how === "hung")
    throw new TapeError(`cannot sweep: with no fault, it did not finish within ${stage.limitMs} ms`);
  if (ending.how === "threw") {
    const message = stage.parent.redactor.text(messageOf(ending.error));
    throw new TapeError(`cannot sweep: it fails with no fault: ${message}`, { cause: ending.error });
  }
  if (entries.length === 0) throw new TapeError(`cannot sweep: no request arrived. ${advice.noRequest}`);
  return { result: ending.result, entries, ms };
}

/** Two clean runs. Throws a `TapeError` unless a fault's effect could be told from them. */
export async function baseline<Result>(
  stage: Stage<Result>,
  isSame: Comparison<Result>,
  advice: Advice,
): Promise<[CleanRun<Result>, CleanRun<Result>]> {
  const first = await cleanRun(stage, advice);
  if (first.result === undefined || first.result === "")
    throw new TapeError(
      `cannot sweep: there is no result, so a wrong one could not be seen. ${advice.noResult}`,
    );
  const second = await cleanRun(stage, advice);
  if (await isSame(first.result, second.result, { isHarmless: true })) return [first, second];
  const { redactor } = stage.parent;
  const [one, other] = [
    contrast(first.result, second.result, redactor),
    contrast(second.result, first.result, redactor),
  ];
  throw new TapeError(
    `cannot sweep: two runs with no fault differ: ${one}, then ${other}. ${advice.unsteady}`,
  );
}

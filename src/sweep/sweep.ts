import { setMaxListeners } from "node:events";
import { isDeepStrictEqual } from "node:util";
import { TapeError } from "../support/errors.js";
import { attempt, type Runner, type Site, type Stage } from "./attempt.js";
import { cleanRuns } from "./clean-runs.js";
import { preview } from "./difference.js";
import { judge, type Standard } from "./judge.js";
import { checkOptions, DEFAULT_CONCURRENCY, DEFAULT_DEADLINE_MS, type SweepOptions } from "./options.js";
import { SweepReport, type SweepRun, type UnjudgedRun } from "./report.js";
import { stepsOf } from "./steps.js";
import { labelOf } from "./targets.js";
import { heartbeatsFor, planTrials, type Trial, UNDER_FAULT } from "./trials.js";

/** For a client's own timer to fire, and for us to hear of it. */
const GIVE_UP_SLACK_MS = 250;

type RunResult<Result> = SweepRun<Result> | UnjudgedRun;

const isFinding = (verdict: RunResult<unknown> | undefined): boolean =>
  verdict !== undefined && "outcome" in verdict && verdict.isFinding;

async function runTrial<Result>(
  trial: Trial,
  stage: Stage<Result>,
  standard: Standard<Result>,
): Promise<{ verdict: RunResult<Result> | undefined; isDoubtful: boolean }> {
  const { fault, request, provider } = trial;
  const run = await attempt(stage, trial);
  if (run.wasForestalled) return { verdict: undefined, isDoubtful: false };
  const { strict, speed } = stage.parent.settings;
  const leftCassettes = run.entries.some(({ source }) => source === "generated" || source === "converted");
  const reproduce = stage.runner.wording.reproduce(trial, {
    ...(speed !== stage.settings.speed && stage.settings),
    ...(strict && leftCassettes && UNDER_FAULT),
    ...heartbeatsFor(fault, [provider]),
  });
  const verdict = { fault, request, ...(await judge(fault, run, standard)), reproduce };
  if (isFinding(verdict) && run.couldContinue && !trial.continues) {
    // Only its words tell whether it asked for the answer again or for the rest, so either may be right.
    const continued = await runTrial({ ...trial, continues: true }, stage, standard);
    if (!isFinding(continued.verdict)) return continued;
  }
  // A busy machine can make a run late, or set off the client's own timeout.
  const isDoubtful = run.ending.how === "hung" || (run.ending.how === "threw" && isFinding(verdict));
  return { verdict, isDoubtful };
}

async function inTurns<Item>(
  items: readonly Item[],
  width: number,
  work: (item: Item) => Promise<void>,
): Promise<void> {
  const queue = items.values();
  const worker = async (): Promise<void> => {
    for (const item of queue) await work(item);
  };
  await Promise.all(Array.from({ length: width }, worker));
}

/** Runs the code twice cleanly, and then once under each fault. Throws a `TapeError` if it cannot be judged. */
export async function sweep<Result>(
  site: Site,
  runner: Runner<Result>,
  options: SweepOptions<Result>,
): Promise<SweepReport<Result>> {
  checkOptions(options);
  const { deadlineMs = DEFAULT_DEADLINE_MS, giveUpMs, concurrency = DEFAULT_CONCURRENCY } = options;
  const { speed = "max", onProgress } = options;
  const isSame = options.compare ?? ((expected, actual): boolean => isDeepStrictEqual(expected, actual));
  const ended = new AbortController();
  const signal = AbortSignal.any([ended.signal, ...(options.signal ? [options.signal] : [])]);
  setMaxListeners(0, signal);

  const cleanStage = {
    ...site,
    runner,
    steps: [],
    settings: { speed },
    signal,
    limitMs: Math.max(deadlineMs, DEFAULT_DEADLINE_MS),
  };
  const [first, second] = await cleanRuns(cleanStage, isSame);
  const steps = stepsOf(first.entries, second.entries);
  const trials = planTrials(first.entries, second.entries, options);
  // Code that recovers does its work twice.
  const limitMs = deadlineMs + 2 * Math.min(first.ms, second.ms);
  const stage = { ...cleanStage, steps, limitMs, giveUpMs: giveUpMs && giveUpMs + GIVE_UP_SLACK_MS };
  const standard = {
    expected: first.result,
    isSame,
    show: runner.show ?? ((result: Result): unknown => result),
    redactor: first.entries[0]?.redactor ?? site.services.redactor,
    strayAdvice: runner.wording.stray,
  };

  const verdicts = new Map<Trial, RunResult<Result> | undefined>();
  let findings = 0;
  const tell = (): void => onProgress?.({ done: verdicts.size, total: trials.length, findings });
  const accept = (trial: Trial, verdict: RunResult<Result> | undefined): void => {
    verdicts.set(trial, verdict);
    findings += Number(isFinding(verdict));
    tell();
  };
  const doubtful: Trial[] = [];
  try {
    tell();
    await inTurns(trials, concurrency, async (trial) => {
      const { verdict, isDoubtful } = await runTrial(trial, stage, standard);
      if (isDoubtful) doubtful.push(trial);
      else accept(trial, verdict);
    });
    await inTurns(doubtful, concurrency, async (trial) =>
      accept(trial, (await runTrial(trial, stage, standard)).verdict),
    );
  } finally {
    ended.abort();
  }

  const all = trials.flatMap((trial) => verdicts.get(trial) ?? []);
  const runs = all.filter((verdict) => "outcome" in verdict);
  const unjudged = all.filter((verdict) => "reason" in verdict);
  if (runs.length === 0)
    throw new TapeError(
      `cannot sweep: no run could be judged: ${unjudged[0]?.reason}. ${unjudged[0]?.advice}`,
    );
  const requests = first.entries.map((entry) => labelOf(entry, steps));
  const expectedInShort = preview(standard.show(first.result), standard.redactor);
  return new SweepReport({ expected: first.result, expectedInShort, requests, runs, unjudged });
}

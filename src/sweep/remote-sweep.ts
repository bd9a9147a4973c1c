import { once } from "node:events";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import type { Services } from "../exchange/services.js";
import type { Scope } from "../scopes/scope.js";
import { Refusal } from "../support/errors.js";
import { lazy } from "../support/lazy.js";
import { baselineSchema, underBaseline } from "./baseline.js";
import { plainOptionsSchema, type SweepOptions } from "./options.js";
import type { SweepReport } from "./report.js";
import { sweep } from "./sweep.js";
import { IN_CODE } from "./wording.js";

export const remoteSweepSchema = lazy(() =>
  plainOptionsSchema().extend({
    compare: z
      .boolean()
      .optional()
      .describe("Whether the caller compares results. Default: they must be equal as JSON."),
    baseline: baselineSchema().optional().describe("The content of a baseline's file. Default: none."),
    updateBaseline: z
      .boolean()
      .optional()
      .describe("Whether to give a new `baseline` beside the report. Default: false."),
    language: z.enum(["javascript", "python"]).optional().describe("For the lines that reproduce a finding."),
  }),
);

export const taskAnswerSchema = lazy(() =>
  z.strictObject({
    task: z.int().optional().describe("The task that this answers. Left out at first."),
    result: z
      .unknown()
      .optional()
      .describe("What the run returned, or whether the compared results are the same."),
    error: z.string().optional().describe("The message of what it threw."),
  }),
);

type RemoteSweepOptions = z.infer<ReturnType<typeof remoteSweepSchema>>;
type TaskAnswer = z.infer<ReturnType<typeof taskAnswerSchema>>;
/** The way to give an idle worker its next task. */
type Worker = (task: Task) => void;

/** What a run returned. The caller keeps the value itself, under the task's number. */
export interface RemoteResult {
  readonly task: number;
  readonly shown: unknown;
}

export class RemoteError extends Error {
  constructor(
    message: string,
    readonly task: number,
  ) {
    super(message);
  }
}

export interface ComparisonTask {
  readonly expected: number;
  readonly actual: number;
  readonly isHarmless: boolean;
}

export type Task =
  | { readonly task: number; readonly run: Scope }
  | { readonly task: number; readonly compare: ComparisonTask }
  | { readonly report: SweepReport<RemoteResult>; readonly baseline: object };

/** A sweep whose code under test is in another process. Its workers ask for one task after another. */
export class RemoteSweep {
  progress = { done: 0, total: 0, findings: 0 };
  private readonly stop = new AbortController();
  private readonly idleWorkers: Worker[] = [];
  private readonly waitingForWorker: ((worker: Worker) => void)[] = [];
  private readonly unanswered = new Map<
    number,
    { settle: (answer: TaskAnswer) => void; over?: AbortSignal }
  >();
  private readonly report: Promise<Task>;
  private tasks = 0;

  constructor(
    parent: Scope,
    services: Services,
    {
      compare,
      language = "javascript",
      baseline = { findings: [] },
      updateBaseline = false,
      ...given
    }: RemoteSweepOptions,
  ) {
    const { signal } = this.stop;
    // A comparison has no deadline, so only this ends one that is never answered.
    const stopped = once(signal, "abort").then(() => Promise.reject(signal.reason));
    stopped.catch(() => {});
    const options = {
      concurrency: 1,
      ...given,
      signal,
      onProgress: (progress) => {
        this.progress = progress;
      },
      compare: async (expected, actual, { isHarmless }) => {
        if (!compare) return isDeepStrictEqual(expected.shown, actual.shown);
        const comparison = { expected: expected.task, actual: actual.task, isHarmless };
        const answer = this.worker().then((worker) => this.assign(worker, { compare: comparison }));
        return (await Promise.race([answer, stopped])).shown === true;
      },
    } as SweepOptions<RemoteResult>;
    const runner = {
      // A run's deadline must not count the wait for a worker.
      ready: async () => {
        const worker = await this.worker();
        return (run: Scope, over: AbortSignal): Promise<RemoteResult> => this.assign(worker, { run }, over);
      },
      show: ({ shown }: RemoteResult): unknown => shown ?? undefined,
      wording: IN_CODE[language],
    };
    this.report = sweep({ parent, services }, runner, options).then((report) =>
      underBaseline(report, baseline, updateBaseline),
    );
    // It is reported to whichever worker asks next.
    this.report.catch(() => {});
  }

  /** Takes a worker's answer to its last task, and resolves to its next. Rejects if the sweep cannot go on. */
  next(answer: TaskAnswer): Promise<Task> {
    this.unanswered.get(answer.task ?? 0)?.settle(answer);
    const task = new Promise<Task>((worker) => {
      const waiting = this.waitingForWorker.shift();
      if (waiting) waiting(worker);
      else this.idleWorkers.push(worker);
    });
    return Promise.race([this.report, task]);
  }

  /** Aborts when a run is over, hung or not. */
  overSignal(task: number): AbortSignal {
    return this.unanswered.get(task)?.over ?? AbortSignal.abort();
  }

  close(): void {
    this.stop.abort(new Refusal(410, "The sweep was stopped."));
  }

  private async worker(): Promise<Worker> {
    return this.idleWorkers.shift() ?? new Promise((resolve) => this.waitingForWorker.push(resolve));
  }

  private assign(
    worker: Worker,
    work: { run: Scope } | { compare: ComparisonTask },
    over?: AbortSignal,
  ): Promise<RemoteResult> {
    const task = ++this.tasks;
    return new Promise((resolve, reject) => {
      const settle = ({ result, error }: TaskAnswer): void => {
        this.unanswered.delete(task);
        if (error === undefined) resolve({ task, shown: result });
        else reject(new RemoteError(error, task));
      };
      this.unanswered.set(task, { settle, over });
      worker({ task, ...work });
    });
  }
}

import type { TapeScope } from "../api/tape-scope.js";
import type { LogEntry } from "../log/log-entry.js";
import type { ScopeSettings } from "../scopes/settings.js";
import { isEndless } from "./plans.js";
import { heartbeatsFor, type Trial, UNDER_FAULT } from "./trials.js";
import { type Phase, watch } from "./watchdog.js";

/** The code under test. `signal` aborts when its run is over, hung or not. */
export type Subject<Result> = (scope: TapeScope, signal: AbortSignal) => Result | Promise<Result>;

export type Ending<Result> =
  | { readonly how: "returned"; readonly result: Result }
  | { readonly how: "threw"; readonly error: unknown }
  | { readonly how: "hung" };

export interface Attempt<Result> {
  readonly ending: Ending<Result>;
  readonly entries: readonly LogEntry[];
  readonly hasStruck: boolean;
  readonly ms: number;
}

export interface Stage<Result> {
  readonly parent: TapeScope;
  readonly subject: Subject<Result>;
  readonly settings: ScopeSettings;
  readonly limitMs: number;
  /** The limit for giving up on an endless wait. */
  readonly giveUpMs?: number | undefined;
  readonly signal: AbortSignal;
}

/** Runs the subject once in a scope of its own, cleanly or under one fault. Rejects only if it is stopped. */
export async function attempt<Result>(stage: Stage<Result>, trial?: Trial): Promise<Attempt<Result>> {
  const { parent, subject, limitMs, giveUpMs = limitMs, signal } = stage;
  signal.throwIfAborted();
  const scope = parent.scope(stage.settings);
  // The sweep judges these scopes itself, so they are kept from the test's own verdict.
  scope.state.isJudgedApart = true;
  scope.configure({ record: false });
  if (trial) {
    scope.configure({ ...UNDER_FAULT, ...heartbeatsFor(trial.fault, [trial.provider]) });
    scope.fail(trial.fault, trial.aim);
  }
  const planted = scope.state.faults.own[0]?.faults[0];
  const entries: LogEntry[] = [];
  scope.state.listeners.add((entry) => entries.push(entry));

  let struck: LogEntry | undefined;
  const findStruck = (): LogEntry | undefined => {
    struck ??= entries.find(({ fired }) => fired.some(({ fault }) => fault === planted));
    return struck;
  };
  const phase = (): Phase => {
    const entry = findStruck();
    if (!trial || !entry) return { name: "before the fault", limitMs };
    const isRetry = (other: LogEntry): boolean =>
      other.id > entry.id && other.call.content.key === entry.call.content.key;
    if (isEndless(trial.fault) && entry.outcome === "streaming" && !entries.some(isRetry))
      return { name: "stalled", limitMs: giveUpMs };
    // An answer that the fault only slows down is still making progress.
    return { name: `after event ${Math.min(entry.events, trial.events)}`, limitMs };
  };

  const startedAt = performance.now();
  const over = new AbortController();
  const ending = await new Promise<Ending<Result>>((resolve) => {
    const hang = (): void => resolve({ how: "hung" });
    over.signal.addEventListener("abort", watch(phase, hang));
    signal.addEventListener("abort", hang, { signal: over.signal });
    (async () => subject(scope, over.signal))().then(
      (result) => resolve({ how: "returned", result }),
      (error: unknown) => resolve({ how: "threw", error }),
    );
  });
  over.abort();
  await scope.close();
  signal.throwIfAborted();
  return { ending, entries, hasStruck: findStruck() !== undefined, ms: performance.now() - startedAt };
}

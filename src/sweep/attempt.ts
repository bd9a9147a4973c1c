import type { Services } from "../exchange/services.js";
import type { LogEntry } from "../log/log-entry.js";
import type { Scope } from "../scopes/scope.js";
import type { ScopeSettings } from "../scopes/settings.js";
import { type Departure, Guide } from "./guide.js";
import { isEndless } from "./plans.js";
import type { CleanRequest } from "./steps.js";
import { heartbeatsFor, type Trial, UNDER_FAULT } from "./trials.js";
import { type Phase, watch } from "./watchdog.js";
import type { Wording } from "./wording.js";

/** The code under test. `signal` aborts when its run is over, hung or not. */
export type Subject<Result> = (scope: Scope, signal: AbortSignal) => Result | Promise<Result>;

/** Who runs the code under test: the library, the command, or a caller over HTTP. */
export interface Runner<Result> {
  /** Resolves when a run can begin. */
  ready(): Subject<Result> | Promise<Subject<Result>>;
  /** What stands for a result in a report. Default: itself. */
  readonly show?: (result: Result) => unknown;
  readonly wording: Wording;
}

/** The scope that is swept, on its server. */
export interface Site {
  readonly parent: Scope;
  readonly services: Services;
}

export type RunEnding<Result> =
  | { readonly how: "returned"; readonly result: Result }
  | { readonly how: "threw"; readonly error: unknown }
  | { readonly how: "hung" };

export interface Attempt<Result> {
  readonly ending: RunEnding<Result>;
  readonly entries: readonly LogEntry[];
  readonly hasStruck: boolean;
  /** The client spoke over the answer before the fault's place in it. */
  readonly wasForestalled: boolean;
  readonly departure: Departure | undefined;
  readonly couldContinue: boolean;
  readonly ms: number;
}

export interface Stage<Result> extends Site {
  readonly runner: Runner<Result>;
  /** Those of the clean run. */
  readonly steps: readonly CleanRequest[];
  readonly settings: ScopeSettings;
  readonly limitMs: number;
  /** The limit for giving up on an endless wait. */
  readonly giveUpMs?: number | undefined;
  readonly signal: AbortSignal;
}

/** Runs the subject once in a scope of its own, cleanly or under one fault. Rejects only if it is stopped. */
export async function attempt<Result>(stage: Stage<Result>, trial?: Trial): Promise<Attempt<Result>> {
  const { parent, services, limitMs, giveUpMs = limitMs, signal } = stage;
  const subject = await stage.runner.ready();
  signal.throwIfAborted();
  const scope = services.scopes.hold(parent, { ...stage.settings, record: false });
  scope.isJudgedApart = true;
  if (trial) scope.configure({ ...UNDER_FAULT, ...heartbeatsFor(trial.fault, [trial.provider]) });
  const planted = trial && scope.faults.add(trial.fault, trial.aim, "sweep").faults[0];
  const entries: LogEntry[] = [];

  let struck: LogEntry | undefined;
  const findStruck = (): LogEntry | undefined => {
    struck ??= entries.find(({ fired }) => fired.some(({ fault }) => fault === planted));
    return struck;
  };
  const guide = new Guide(stage.steps, findStruck, trial?.continues ?? false);
  scope.rules.override = (call) => guide.replyTo(call);
  scope.listeners.add((entry) => {
    entries.push(entry);
    if (trial) guide.follow(entry);
  });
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
  const ending = await new Promise<RunEnding<Result>>((resolve) => {
    const hang = (): void => resolve({ how: "hung" });
    over.signal.addEventListener("abort", watch(phase, hang));
    signal.addEventListener("abort", hang, { signal: over.signal });
    (async () => subject(scope, over.signal))().then(
      (result) => resolve({ how: "returned", result }),
      (error: unknown) => resolve({ how: "threw", error }),
    );
  });
  over.abort();
  services.scopes.close(scope);
  signal.throwIfAborted();
  return {
    ending,
    entries,
    hasStruck: findStruck() !== undefined,
    wasForestalled:
      !findStruck() &&
      entries.some(
        ({ planned, connection }) => connection?.wasInterrupted && planned.some((fault) => fault === planted),
      ),
    departure: guide.departure,
    couldContinue: guide.couldContinue,
    ms: performance.now() - startedAt,
  };
}

import type { Tape, TapeOptions } from "./testing/tape.js";

export type { Clock } from "./core/clock.js";
export { TapeError } from "./core/errors.js";
export type { Format } from "./core/prompt.js";
export type { FaultInput, RuleInput as Rule, RuleReply, RuleRequest, When } from "./exchange/rule.js";
export type { ScopeSettings } from "./exchange/settings.js";
export type { Fault } from "./faults/index.js";
export type { Aim } from "./testing/aim.js";
export type { LoggedRequest } from "./testing/logged-request.js";
export type { SweepOptions } from "./testing/sweep/options.js";
export type { SweepOutcome, SweepReport, SweepRun, UnjudgedRun } from "./testing/sweep/report.js";
export type { ProviderName, ScopeOptions, TapeScope } from "./testing/tape-scope.js";
export type { Tape, TapeOptions };

/** Starts a server with defaults that suit tests: a free port, speed `max`, and strict if it has cassettes. */
export async function startTape(options: TapeOptions = {}): Promise<Tape> {
  // Loaded here, so that a test file whose tests are all filtered out pays nothing.
  return (await import("./testing/tape.js")).openTape(options);
}

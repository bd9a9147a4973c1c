import type { ConnectOptions } from "./api/connect.js";
import type { Tape, TapeOptions } from "./api/tape.js";
import type { RemoteScope } from "./api/tape-scope.js";

export type { Interception } from "./api/intercept/intercept.js";
export type { LoggedRequest } from "./api/logged-request.js";
export type { CloseOptions, ProviderName, RemoteScope, ScopeOptions, TapeScope } from "./api/tape-scope.js";
export type { Clock } from "./core/clock.js";
export type { Fault } from "./faults/index.js";
export type { Format } from "./protocols/index.js";
export type { When } from "./scopes/conditions.js";
export type { Aim } from "./scopes/fault-queue.js";
export type { FaultInput, RuleInput as Rule, RuleReply } from "./scopes/rule.js";
export type { RuleRequest } from "./scopes/rule-request.js";
export type { ScopeSettings } from "./scopes/settings.js";
export type { Verdict } from "./scopes/verdict.js";
export { TapeError } from "./support/errors.js";
export type { SweepOptions } from "./sweep/options.js";
export type { SweepOutcome, SweepReport, SweepRun, UnjudgedRun } from "./sweep/report.js";
export type { ConnectOptions, Tape, TapeOptions };

/** Connects to a server that is already running. Default: the one that `TOKENTAPE_URL` names. */
export async function connectTape(url?: string, options?: ConnectOptions): Promise<RemoteScope> {
  return (await import("./api/library.js")).connect(url, options);
}

/** Starts a server with defaults that suit tests: a free port, speed `max`, and strict if it has cassettes. */
export async function startTape(options: TapeOptions = {}): Promise<Tape> {
  // Loaded here, so that a test file whose tests are all filtered out pays nothing.
  return (await import("./api/library.js")).openTape(options);
}

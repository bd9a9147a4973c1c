export type { Clock } from "./core/clock.js";
export { TapeError } from "./core/errors.js";
export type { Format } from "./core/prompt.js";
export type { FaultInput, RuleInput as Rule, RuleReply, RuleRequest, When } from "./exchange/rule.js";
export type { ScopeSettings } from "./exchange/settings.js";
export type { Fault } from "./faults/index.js";
export type { LoggedRequest } from "./testing/logged-request.js";
export { startTape, type Tape, type TapeOptions } from "./testing/tape.js";
export type { ProviderName, ScopeOptions, TapeScope } from "./testing/tape-scope.js";

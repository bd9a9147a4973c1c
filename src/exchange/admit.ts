import { isUtf8 } from "node:buffer";
import { checkFaults, type Fault, parseFaults, suits } from "../faults/index.js";
import { textFormatOf } from "../protocols/operation.js";
import type { RateLimit } from "../providers/behaviour.js";
import type { QueuedFault } from "../scopes/fault-queue.js";
import { type Offer, type Permit, takePermit } from "../scopes/rate-limiter.js";
import type { Selection } from "../scopes/rulebook.js";
import type { Source } from "../sources/source.js";
import { messageOf, Refusal, TapeError } from "../support/errors.js";
import type { Arrival } from "./arrival.js";

/** What a request has taken on being let in. */
export interface Admission {
  readonly faults: readonly Fault[];
  readonly permit?: Permit | undefined;
  readonly giveRuleBack?: (() => void) | undefined;
}

function faultsInHeader(header: string | string[] | undefined): Fault[] {
  if (header === undefined) return [];
  try {
    // Node reads header bytes as Latin-1, and curl sends UTF-8.
    const bytes = Buffer.from(String(header), "latin1");
    return parseFaults(isUtf8(bytes) ? bytes.toString() : header, "x-tokentape-fault");
  } catch (error) {
    throw error instanceof TapeError ? new Refusal(400, error.message) : error;
  }
}

/** The faults that would strike a request, and the entries of the queue that they come from. Throws a `Refusal`. */
export function faultsFor(
  { call, scope }: Arrival,
  { isStream, isLive }: Source,
  rules: Selection,
): { faults: Fault[]; queued: QueuedFault[] } {
  const isSocket = call.content.stored.upgrade !== undefined;
  const target = { format: textFormatOf(call.operation), isStream, isLive, isSocket };
  const queued = scope.faults.select(call, (waiting) => suits(waiting, target));
  const inHeader = faultsInHeader(call.headers["x-tokentape-fault"]);
  const faults = [...queued.flatMap((one) => one.faults), ...rules.faults, ...inHeader];
  try {
    checkFaults(faults, target);
  } catch (error) {
    // The client sees a failure, but not the one that its test asked for.
    scope.report(messageOf(error));
    throw error;
  }
  return { faults, queued };
}

export function rateLimitFor({ call, scope, isBatchLine }: Arrival): RateLimit | null {
  const { rateLimit = call.profile.rateLimit } = scope.settings;
  return isBatchLine ? null : rateLimit;
}

/** Checks what could still refuse the request, and only then uses anything up. `offer` is a shared limit's permit. */
export function admit(
  arrival: Arrival,
  source: Source,
  rules: Selection,
  offer: Offer | undefined,
): Admission {
  if (source.name === "miss") return { faults: [] };
  const { call, scope } = arrival;
  const { faults, queued } = faultsFor(arrival, source, rules);
  const limit = rateLimitFor(arrival);
  const permit = limit ? (offer?.accept() ?? takePermit(scope.windows, call, limit)) : undefined;
  for (const { id } of queued) scope.faults.remove(id);
  return { faults, permit, giveRuleBack: rules.reserve() };
}

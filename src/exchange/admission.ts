import { isUtf8 } from "node:buffer";
import { messageOf, Refusal, TapeError } from "../core/errors.js";
import { checkFaults, type Fault, parseFaults, suits } from "../faults/index.js";
import { askPermit, type Offer, type Permit } from "../scopes/rate-limiter.js";
import type { Selection } from "../scopes/rulebook.js";
import type { Scope } from "../scopes/scope.js";
import type { Call } from "../sources/call.js";
import type { Source } from "../sources/source.js";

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

/**
 * Checks what could still refuse the request, and only then uses anything up. A shared limit has to be waited for:
 * then no rule or fault is used up yet, and the caller goes on through `withOffer`.
 */
export function admit(
  { call, scope, isBatchLine }: { call: Call; scope: Scope; isBatchLine?: boolean },
  source: Source,
  rules: Selection,
  offer?: Offer,
): Admission | Promise<Offer> {
  if (source.name === "miss") return { faults: [] };
  const { isStream, isLive } = source;
  const target = {
    format: call.operation.format,
    isStream,
    isLive,
    isSocket: call.content.stored.upgrade !== undefined,
  };
  const queued = scope.faults.select(call, (waiting) => suits(waiting, target));
  const faults = [
    ...queued.flatMap((one) => one.faults),
    ...rules.faults,
    ...faultsInHeader(call.headers["x-tokentape-fault"]),
  ];
  try {
    checkFaults(faults, target);
  } catch (error) {
    // The client sees a failure, but not the one that its test asked for.
    scope.report(messageOf(error));
    throw error;
  }
  const { rateLimit = call.profile.rateLimit } = scope.settings;
  const permit =
    rateLimit && !isBatchLine ? (offer?.accept() ?? askPermit(scope.windows, call, rateLimit)) : undefined;
  if (permit instanceof Promise) return permit;
  for (const { id } of queued) scope.faults.remove(id);
  return { faults, permit, giveRuleBack: rules.reserve() };
}

/** `answer` must choose its rules afresh, since other requests may use them up during the wait. */
export async function withOffer(
  pending: Promise<Offer>,
  answer: (offer: Offer) => Promise<void>,
): Promise<void> {
  const offer = await pending;
  return answer(offer).finally(offer.withdraw);
}

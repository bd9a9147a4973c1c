import { goDuration } from "../core/clock.js";
import { Refusal } from "../core/errors.js";
import type { HeaderMap } from "../core/reply.js";
import { STYLES } from "../protocols/index.js";
import type { RateLimit } from "../providers/behaviour.js";
import type { Call } from "../sources/call.js";
import type { Claim, Denied, Granted, Refundable, WindowState, Windows } from "./windows.js";

/** A request that was let in. */
export interface Permit {
  readonly headers: HeaderMap;
  /** Frees its place, and charges the output tokens that it was sent. */
  release(outputTokens: () => number): void;
  /** On a shared permit: `release`, just before the last byte, so that no next request can overtake it. */
  releaseEarly?(outputTokens: () => number): void;
}

/** A permit that had to be waited for, and may no longer be wanted. */
export interface Offer {
  accept(): Permit;
  /** Takes back all that it cost, unless it was accepted. */
  withdraw(): void;
}

const DEFAULT_WINDOW_MS = 60_000;
/** No one knows when an open response will end. */
const CONCURRENT_RETRY_MS = 1000;
/** A client's timer can fire early, and a retry that obeyed us must pass. */
const TIMER_SLACK_MS = 3;

function headersFor({ profile }: Call, claim: Claim, { used, resetMs }: WindowState): HeaderMap {
  const headers: HeaderMap = {};
  for (const kind of ["requests", "tokens"] as const) {
    const limit = claim.limit[kind];
    if (limit === undefined) continue;
    const remaining = Math.max(0, limit - used[kind]);
    Object.assign(headers, STYLES[profile.style].rateLimitHeaders({ kind, limit, remaining, resetMs }));
  }
  return headers;
}

function refusalFor(call: Call, claim: Claim, denied: Denied): Refusal {
  const { limit, cost, windowMs } = claim;
  const { exceeded: counter, used, resetMs } = denied;
  const refusal = (exceeded: "requests" | "tokens", message: string, retryMs?: number): Refusal => {
    const retry: HeaderMap = retryMs
      ? {
          "retry-after": String(Math.ceil(retryMs / 1000)),
          "retry-after-ms": String(retryMs + TIMER_SLACK_MS),
        }
      : { "x-should-retry": "false" };
    return new Refusal(429, message, { exceeded, headers: { ...headersFor(call, claim, denied), ...retry } });
  };
  if (cost.tokens > (limit.tokens ?? Infinity)) {
    return refusal(
      "tokens",
      `Request too large for the rate limit on tokens: limit ${limit.tokens}, requested ${cost.tokens}.`,
    );
  }
  if (counter === "concurrent") {
    return refusal(
      "requests",
      `Rate limit reached for concurrent requests: limit ${limit.concurrent}.`,
      Math.min(CONCURRENT_RETRY_MS, windowMs),
    );
  }
  return refusal(
    counter,
    `Rate limit reached for ${counter}: limit ${limit[counter]}, used ${used[counter]}. Please try again in ${goDuration(resetMs)}.`,
    resetMs,
  );
}

function permitFor(call: Call, claim: Claim, granted: Granted): Permit {
  return {
    headers: headersFor(call, claim, granted),
    release: (outputTokens) => granted.release(claim.limit.tokens === undefined ? 0 : outputTokens()),
  };
}

function offerOf(permit: Permit, { refund }: Refundable): Offer {
  let isAccepted = false;
  let isReleased = false;
  const release: Permit["release"] = (outputTokens) => {
    if (!isReleased) permit.release(outputTokens);
    isReleased = true;
  };
  return {
    accept() {
      isAccepted = true;
      return { ...permit, release, releaseEarly: release };
    },
    withdraw() {
      if (!isAccepted) refund();
    },
  };
}

/**
 * Counts a request in the window of its key and provider. Only shared windows have to be waited for.
 * Throws a 429 `Refusal`. A refused request costs nothing.
 */
export function askPermit(windows: Windows, call: Call, limit: RateLimit): Permit | Promise<Offer> {
  const claim: Claim = {
    name: `${call.profile.name} ${call.apiKey ?? ""}`,
    windowMs: limit.windowMs ?? DEFAULT_WINDOW_MS,
    cost: { requests: 1, tokens: limit.tokens === undefined ? 0 : call.inputTokens, concurrent: 1 },
    limit,
  };
  const granted = <Taken extends Granted>(answer: Denied | Taken): Taken => {
    if ("exceeded" in answer) throw refusalFor(call, claim, answer);
    return answer;
  };
  const answer = windows.take(claim);
  if (!(answer instanceof Promise)) return permitFor(call, claim, granted(answer));
  return answer.then(granted).then((taken) => offerOf(permitFor(call, claim, taken), taken));
}

import { goDuration } from "../core/clock.js";
import type { HeaderMap } from "../core/reply.js";
import { STYLES } from "../protocols/index.js";
import type { RateLimit } from "../providers/behaviour.js";
import type { Call } from "../sources/call.js";
import { Refusal } from "../support/errors.js";
import type { Claim, Denied, Granted, LocalWindows, WindowState, Windows } from "./windows.js";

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

function claimOf(call: Call, limit: RateLimit): Claim {
  return {
    name: `${call.profile.name} ${call.apiKey ?? ""}`,
    windowMs: limit.windowMs ?? DEFAULT_WINDOW_MS,
    cost: { requests: 1, tokens: limit.tokens === undefined ? 0 : call.inputTokens, concurrent: 1 },
    limit,
  };
}

function permitFor(call: Call, claim: Claim, taken: Denied | Granted): Permit {
  if ("exceeded" in taken) throw refusalFor(call, claim, taken);
  let isReleased = false;
  const release: Permit["release"] = (outputTokens) => {
    if (!isReleased) taken.release(claim.limit.tokens === undefined ? 0 : outputTokens());
    isReleased = true;
  };
  return { headers: headersFor(call, claim, taken), release };
}

/** Counts a request in the window of its key and provider. Throws a 429 `Refusal`, which costs nothing. */
export function takePermit(windows: LocalWindows, call: Call, limit: RateLimit): Permit {
  const claim = claimOf(call, limit);
  return permitFor(call, claim, windows.take(claim));
}

/** The same in windows that replicas share. */
export async function offerPermit(windows: Windows, call: Call, limit: RateLimit): Promise<Offer> {
  const claim = claimOf(call, limit);
  const taken = await windows.take(claim);
  const permit = permitFor(call, claim, taken);
  let isAccepted = false;
  return {
    accept() {
      isAccepted = true;
      return { ...permit, releaseEarly: permit.release };
    },
    withdraw() {
      if (!isAccepted && "refund" in taken) taken.refund();
    },
  };
}

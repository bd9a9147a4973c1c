import { LRUCache } from "lru-cache";
import { type Clock, goDuration } from "../core/clock.js";
import { Refusal } from "../core/errors.js";
import type { HeaderMap } from "../core/reply.js";
import { STYLES } from "../protocols/index.js";
import type { Style } from "../protocols/protocol.js";
import type { RateLimit } from "../providers/behaviour.js";
import type { Call } from "../sources/call.js";

interface WindowUse {
  windowStart: number;
  requests: number;
  tokens: number;
  open: number;
}

/** A request that was let in. */
export interface Permit {
  readonly headers: HeaderMap;
  /** Frees its place, and charges the output tokens that it was sent. */
  release(outputTokens: () => number): void;
}

const DEFAULT_WINDOW_MS = 60_000;
/** No one knows when an open response will end. */
const CONCURRENT_RETRY_MS = 1000;
/** A client's timer can fire early, and a retry that obeyed us must pass. */
const TIMER_SLACK_MS = 3;
const KEYS_COUNTED = 10_000;

function headersFor(style: Style, limits: RateLimit, usage: WindowUse, resetMs: number): HeaderMap {
  const headers: HeaderMap = {};
  for (const kind of ["requests", "tokens"] as const) {
    const limit = limits[kind];
    if (limit === undefined) continue;
    Object.assign(
      headers,
      style.rateLimitHeaders({ kind, limit, remaining: Math.max(0, limit - usage[kind]), resetMs }),
    );
  }
  return headers;
}

/** One scope's rate windows: fixed ones, each opened by the first request of a key to a provider. */
export class RateLimiter {
  private readonly usages = new LRUCache<string, WindowUse>({
    maxSize: KEYS_COUNTED,
    sizeCalculation: () => 1,
  });

  constructor(private readonly clock: Clock) {}

  /** Throws a 429 `Refusal`. A refused request costs nothing. */
  admit(call: Call, limit: RateLimit): Permit {
    const windowMs = limit.windowMs ?? DEFAULT_WINDOW_MS;
    const usage = this.usageOf(call, windowMs);
    const resetMs = Math.ceil(usage.windowStart + windowMs - this.clock.now());
    const tokens = limit.tokens === undefined ? 0 : call.inputTokens;
    const headers = (): HeaderMap => headersFor(STYLES[call.profile.style], limit, usage, resetMs);
    const refuse = (exceeded: "requests" | "tokens", message: string, retryMs?: number): never => {
      const retry: HeaderMap = retryMs
        ? {
            "retry-after": String(Math.ceil(retryMs / 1000)),
            "retry-after-ms": String(retryMs + TIMER_SLACK_MS),
          }
        : { "x-should-retry": "false" };

      throw new Refusal(429, message, {
        exceeded,
        headers: { ...headers(), ...retry },
      });
    };
    const reached = (kind: "requests" | "tokens"): never =>
      refuse(
        kind,
        `Rate limit reached for ${kind}: limit ${limit[kind]}, used ${usage[kind]}. Please try again in ${goDuration(resetMs)}.`,
        resetMs,
      );
    if (tokens > (limit.tokens ?? Infinity)) {
      refuse(
        "tokens",
        `Request too large for the rate limit on tokens: limit ${limit.tokens}, requested ${tokens}.`,
      );
    }
    if (usage.requests >= (limit.requests ?? Infinity)) reached("requests");
    if (usage.tokens + tokens > (limit.tokens ?? Infinity)) reached("tokens");
    if (usage.open >= (limit.concurrent ?? Infinity)) {
      const retryMs = Math.min(CONCURRENT_RETRY_MS, windowMs);
      refuse("requests", `Rate limit reached for concurrent requests: limit ${limit.concurrent}.`, retryMs);
    }
    usage.requests++;
    usage.tokens += tokens;
    usage.open++;
    const { windowStart } = usage;
    const release = (outputTokens: () => number): void => {
      usage.open--;
      // Charged to the window that admitted it, or a promise made in Retry-After could not be kept.
      if (limit.tokens !== undefined && usage.windowStart === windowStart) usage.tokens += outputTokens();
    };
    return { headers: headers(), release };
  }

  private usageOf({ profile, apiKey }: Call, windowMs: number): WindowUse {
    const name = `${profile.name} ${apiKey ?? ""}`;
    const usage = this.usages.get(name) ?? { windowStart: -Infinity, requests: 0, tokens: 0, open: 0 };
    this.usages.set(name, usage);
    const now = this.clock.now();
    if (now >= usage.windowStart + windowMs)
      Object.assign(usage, { windowStart: now, requests: 0, tokens: 0 });
    return usage;
  }
}

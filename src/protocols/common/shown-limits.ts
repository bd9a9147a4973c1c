import type { HeaderMap } from "../../core/reply.js";
import type { Policy } from "../admission.js";
import type { Style } from "../protocol.js";

const MINUTE_MS = 60_000;

/** The rate-limit headers of a request that is alone in its minute, and uses `tokens`. */
export function shownLimitHeaders({ shownLimits }: Policy, style: Style, tokens: number): HeaderMap {
  if (!shownLimits) return {};
  const headersFor = (kind: "requests" | "tokens", used: number): HeaderMap => {
    const limit = shownLimits[kind];
    const resetMs = Math.round((Math.min(used, limit) / limit) * MINUTE_MS);
    return style.rateLimitHeaders({ kind, limit, remaining: Math.max(limit - used, 0), resetMs });
  };
  return Object.assign(headersFor("requests", 1), headersFor("tokens", tokens));
}

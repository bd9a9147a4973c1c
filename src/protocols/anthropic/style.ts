import { CREATED_BASE } from "../../core/answer.js";
import type { Style } from "../protocol.js";

const TYPES: Record<number, string> = {
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  409: "conflict_error",
  413: "request_too_large",
  429: "rate_limit_error",
  504: "timeout_error",
  529: "overloaded_error",
};

/** RFC 3339, in whole seconds. */
const timestamp = (seconds: number): string => new Date(seconds * 1000).toISOString().replace(".000", "");

export const anthropicStyle: Style = {
  keyHeader: "x-api-key",
  overloadedStatus: 529,
  requestIdHeaders: (id) => ({ "request-id": `req_${id}` }),
  error(status, message, details, id) {
    const type = details.type ?? TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error");
    return { body: { type: "error", error: { type, message }, request_id: `req_${id}` } };
  },
  rateLimitHeaders: ({ kind, limit, remaining, resetMs }) => ({
    [`anthropic-ratelimit-${kind}-limit`]: String(limit),
    [`anthropic-ratelimit-${kind}-remaining`]: String(remaining),
    [`anthropic-ratelimit-${kind}-reset`]: timestamp(Math.ceil((Date.now() + resetMs) / 1000)),
  }),
  describeModel: (id) => ({ type: "model", id, display_name: id, created_at: timestamp(CREATED_BASE) }),
  listModels: (data) => ({
    data,
    has_more: false,
    first_id: data[0]?.id ?? null,
    last_id: data.at(-1)?.id ?? null,
  }),
};

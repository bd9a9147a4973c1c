import { CREATED_BASE } from "../../core/answer.js";
import type { HeaderMap } from "../../core/reply.js";
import { Refusal } from "../../support/errors.js";
import { isoTime } from "../common/time.js";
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

const RETRIED = new Set([408, 409, 429]);
/** Anthropic has a limit for input tokens and one for output. One window of tokens stands for both. */
const LIMIT_NAMES = { requests: ["requests"], tokens: ["tokens", "input-tokens", "output-tokens"] };

/** RFC 3339, in whole seconds. */
const timestamp = (seconds: number): string => isoTime(seconds).replace(".000", "");

export const anthropicStyle: Style = {
  keyHeader: "x-api-key",
  // The SDKs add it to the calls of their beta namespace. A header says which features are meant.
  uncountedParameters: ["beta"],
  overloadedStatus: 529,
  requestIdHeaders: (id) => ({ "request-id": `req_${id}` }),
  error(status, message, details, id) {
    const type = details.type ?? TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error");
    return {
      body: { type: "error", error: { type, message }, request_id: `req_${id}` },
      headers: { "x-should-retry": String(status >= 500 || RETRIED.has(status)) },
    };
  },
  rateLimitHeaders({ kind, limit, remaining, resetMs }) {
    const reset = timestamp(Math.ceil((Date.now() + resetMs) / 1000));
    const headers: HeaderMap = {};
    for (const name of LIMIT_NAMES[kind]) {
      headers[`anthropic-ratelimit-${name}-limit`] = String(limit);
      headers[`anthropic-ratelimit-${name}-remaining`] = String(remaining);
      headers[`anthropic-ratelimit-${name}-reset`] = reset;
    }
    return headers;
  },
  refusals: {
    missingKey: () => new Refusal(401, "x-api-key header is required. Send any key."),
    unknownModel: (model, advice) => new Refusal(404, `model: ${model}${advice && `.${advice}`}`),
    unknownField: (path) => new Refusal(400, `${path}: Extra inputs are not permitted`),
    contextOverflow: ({ tokens, limit }) =>
      new Refusal(400, `prompt is too long: ${tokens} tokens > ${limit} maximum`),
  },
  describeModel: (id) => ({ type: "model", id, display_name: id, created_at: timestamp(CREATED_BASE) }),
  listModels: (data) => ({
    data,
    has_more: false,
    first_id: data[0]?.id ?? null,
    last_id: data.at(-1)?.id ?? null,
  }),
};

import { CREATED_BASE } from "../../core/answer.js";
import { goDuration } from "../../core/clock.js";
import type { Style } from "../protocol.js";
import { INCIDENTAL } from "./incidental.js";

const KINDS: Record<number, { type: string; code: string | null }> = {
  401: { type: "invalid_request_error", code: "invalid_api_key" },
  429: { type: "requests", code: "rate_limit_exceeded" },
  503: { type: "service_unavailable_error", code: "server_is_overloaded" },
};

export const openaiStyle: Style = {
  keyHeader: "authorization",
  incidental: INCIDENTAL,
  overloadedStatus: 503,
  requestIdHeaders: (id) => ({ "x-request-id": `req_${id}` }),
  error(status, message, details) {
    const kind = KINDS[status] ?? {
      type: status < 500 ? "invalid_request_error" : "server_error",
      code: null,
    };
    const { type = details.exceeded ?? kind.type, param = null, code = kind.code } = details;
    return { body: { error: { message, type, param, code } } };
  },
  rateLimitHeaders: ({ kind, limit, remaining, resetMs }) => ({
    [`x-ratelimit-limit-${kind}`]: String(limit),
    [`x-ratelimit-remaining-${kind}`]: String(remaining),
    [`x-ratelimit-reset-${kind}`]: goDuration(resetMs),
  }),
  describeModel: (id, { name }) => ({ id, object: "model", created: CREATED_BASE, owned_by: name }),
  listModels: (data) => ({ object: "list", data }),
};

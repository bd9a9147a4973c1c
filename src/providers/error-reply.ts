import type { RefusalDetails } from "../core/errors.js";
import type { Format } from "../core/prompt.js";
import { Random } from "../core/random.js";
import { type HeaderMap, plainReply, type Reply } from "../core/reply.js";
import type { Profile } from "./profile.js";

export type Style = Profile["style"];

/** Messages keeps Anthropic's errors, whoever serves it, since that is what its SDK reads. */
export function styleOf(profile: Profile, format: Format | undefined): Style {
  return format === "messages" ? "anthropic" : profile.style;
}

const OPENAI_KINDS: Record<number, { type: string; code: string | null }> = {
  401: { type: "invalid_request_error", code: "invalid_api_key" },
  429: { type: "requests", code: "rate_limit_exceeded" },
  503: { type: "service_unavailable_error", code: "server_is_overloaded" },
};

const ANTHROPIC_TYPES: Record<number, string> = {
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

export function requestIdHeader(style: Style, id: string): HeaderMap {
  return style === "anthropic" ? { "request-id": `req_${id}` } : { "x-request-id": `req_${id}` };
}

/** An HTTP error, as a provider of this style writes it. */
export function errorReply(
  style: Style,
  status: number,
  message: string,
  details: RefusalDetails = {},
): Reply {
  const id = new Random([status, message]).id();
  const headers = { ...requestIdHeader(style, id), ...details.headers };
  if (style === "anthropic") {
    const type =
      details.type ?? ANTHROPIC_TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error");
    const body = { type: "error", error: { type, message }, request_id: `req_${id}` };
    return plainReply(status, JSON.stringify(body), headers);
  }
  const kind = OPENAI_KINDS[status] ?? {
    type: status < 500 ? "invalid_request_error" : "server_error",
    code: null,
  };
  const { type = kind.type, param = null, code = kind.code } = details;
  return plainReply(status, JSON.stringify({ error: { message, type, param, code } }), headers);
}

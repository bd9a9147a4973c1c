import { holdsMark } from "../../cassettes/differences.js";
import { comparable, targetOf } from "../../cassettes/request.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { stringifyExact } from "../../core/json-text.js";
import type { StoredRequest } from "../../core/request.js";
import { asArray, objectsIn } from "../../protocols/common/lenient.js";
import { operationOf } from "../../providers/index.js";
import type { Inbound } from "../../sources/live/target.js";

/** With a `#`, `;` or escape in it, a path could end like a generation endpoint and lead to another. */
const PLAIN_PATH = /^(?:\/(?!\.\.?(?:\/|$))[\w.~:@-]+)+$/;

function storedStateIn(body: JsonObject): string | undefined {
  const field = ["previous_response_id", "conversation", "container"].find((name) => body[name]);
  return (
    field ??
    objectsIn(body.input)
      .find(({ type }) => type === "item_reference")
      ?.type?.toString()
  );
}

/** Why a recorded request must not, or need not, be sent again. */
export function reasonNotToResend(request: StoredRequest): string | undefined {
  const { path } = request;
  const { codec, body, model } = operationOf(request);
  // Other APIs also have paths that end in /responses, and a POST there may change something.
  const asksModel =
    codec && (codec.format === "responses" ? model || isObject(body.prompt) : codec.inputField in body);
  if (!asksModel) return "not a generation request";
  if (holdsMark(JSON.stringify(comparable(request)))) return "part of the request was redacted";
  if (!PLAIN_PATH.test(path)) return "its path has unusual characters";
  if (body.background) return "it would start a background job";
  const state = storedStateIn(body);
  if (state) return `it depends on what the provider has stored (${state})`;
  const hasRemoteTools =
    asArray(body.mcp_servers).length > 0 || objectsIn(body.tools).some(({ type }) => type === "mcp");
  return hasRemoteTools ? "the provider would run remote (MCP) tools, which may change something" : undefined;
}

/** A recorded request as a client would send it, with no key. Cassettes hold no request headers. */
export function inboundFor(request: StoredRequest): Inbound {
  return {
    method: request.method,
    target: targetOf(comparable(request)),
    headers: {
      "content-type": "application/json",
      ...(operationOf(request).format === "messages" && { "anthropic-version": "2023-06-01" }),
    },
    body: Buffer.from(stringifyExact(request.body)),
  };
}

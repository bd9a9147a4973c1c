import { comparable, targetOf } from "../../cassettes/request.js";
import { holdsPlaceholder } from "../../core/placeholder.js";
import { JSON_TYPE } from "../../core/reply.js";
import type { StoredRequest } from "../../core/request.js";
import { objectsIn } from "../../protocols/common/lenient.js";
import { reasonNotToRepeat } from "../../protocols/common/repeat.js";
import type { Operation } from "../../protocols/operation.js";
import type { Inbound } from "../../sources/live/target.js";
import { stringifyExact } from "../../support/json-text.js";

/**
 * With a `#`, `;` or escape in it, a path could end like a generation endpoint and lead to another.
 * A model's id may hold an escaped colon or slash.
 */
const PLAIN_PATH = /^(?:\/(?!\.\.?(?:\/|$))(?:[\w.~:@-]|%3A|%2F)+)+$/i;

/** The recorder's own key takes their place. */
function withoutKeys(request: StoredRequest): StoredRequest {
  const { query: { key, ...query } = {} } = comparable(request);
  return {
    ...request,
    query: key === undefined || holdsPlaceholder(String(key)) ? query : { ...query, key },
  };
}

/** Why a recorded request must not, or need not, be sent again. */
export function reasonNotToResend(request: StoredRequest, operation: Operation): string | undefined {
  const { codec, endpoint, body, model } = operation;
  if (request.upgrade) return "a WebSocket";
  // Other APIs have paths that end like a generation endpoint's, and a POST there may change something.
  const asksModel = codec && (endpoint || model || objectsIn(body[codec.conversation.messages]).length > 0);
  if (!asksModel || codec.isMedia || request.body === undefined) return "not a generation request";
  if (holdsPlaceholder(JSON.stringify(withoutKeys(request)))) return "part of the request was redacted";
  if (!PLAIN_PATH.test(request.path) || (!endpoint && /%2F/i.test(request.path)))
    return "its path has unusual characters";
  return reasonNotToRepeat(body);
}

/** A recorded request as a client would send it, with no key. Cassettes hold only the headers that count in a match. */
export function inboundFor(request: StoredRequest, { action }: Operation): Inbound {
  return {
    method: request.method,
    target: targetOf(withoutKeys(request)),
    headers: { "content-type": JSON_TYPE, ...action?.requiredHeaders, ...request.headers },
    body: Buffer.from(stringifyExact(request.body)),
  };
}

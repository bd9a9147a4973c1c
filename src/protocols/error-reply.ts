import { plainReply, type Reply } from "../core/reply.js";
import type { RefusalDetails } from "../support/errors.js";
import type { JsonObject } from "../support/json.js";
import { Random } from "../support/random.js";
import type { Style } from "./protocol.js";

/** An HTTP error, as a provider of this style writes it. */
export function errorReply(
  style: Style,
  status: number,
  message: string,
  details: RefusalDetails = {},
): Reply {
  const id = new Random([status, message]).id();
  const { body, headers } = style.error(status, message, details, id);
  return plainReply(status, JSON.stringify(body), {
    ...style.requestIdHeaders(id),
    ...headers,
    ...details.headers,
  });
}

/** For a line of a batch, or a response on a WebSocket, that broke off with no error of its own. */
export function failureBody(message: string): JsonObject {
  return { error: { type: "server_error", message } };
}

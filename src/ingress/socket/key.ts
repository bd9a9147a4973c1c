import type { IncomingMessage } from "node:http";
import { type KeyPlace, PROTOCOL_HEADER } from "../../core/socket.js";
import { KEY_SUBPROTOCOL } from "../../protocols/field-names.js";
import { apiKeyOf } from "../../sources/call.js";

/** After one of these subprotocols, the next is a key. */
const KEY_ANNOUNCEMENT = /^(?:token|bearer)$/i;
const KEY_PARAMETER = /(?<=[?&])(api[-_]?key)=([^&]*)&?/i;

/**
 * A browser cannot set a WebSocket's headers, so clients put keys in its subprotocols or its query. This moves one
 * to a header, where scope names, the guard, redaction and the recorder all look for it.
 */
export function liftKey(request: IncomingMessage): { protocols: string[]; keyPlace: KeyPlace | undefined } {
  const { headers, url = "" } = request;
  const offered = headers[PROTOCOL_HEADER]?.match(/[^\s,]+/g) ?? [];
  const protocolAt = offered.findIndex(
    (name, index) => KEY_SUBPROTOCOL.test(name) || KEY_ANNOUNCEMENT.test(offered[index - 1] ?? ""),
  );
  const protocols = offered.filter((_name, index) => index !== protocolAt);
  const holder = offered[protocolAt];
  if (holder) {
    const prefix = KEY_SUBPROTOCOL.exec(holder)?.[0] ?? "";
    headers.authorization = `Bearer ${holder.slice(prefix.length)}`;
    return { protocols, keyPlace: { protocolAt, prefix } };
  }
  const [found, parameter] = KEY_PARAMETER.exec(url) ?? [];
  if (!parameter || apiKeyOf(headers)) return { protocols, keyPlace: undefined };
  headers["api-key"] = new URLSearchParams(found).get(parameter) ?? "";
  request.url = url.replace(KEY_PARAMETER, "").replace(/[?&]$/, "");
  return { protocols, keyPlace: { parameter } };
}

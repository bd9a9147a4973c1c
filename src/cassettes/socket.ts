import { roundedMs } from "../core/clock.js";
import { closureOf, type Side, type SocketMessage } from "../core/socket.js";
import { messagesIn } from "../framing/websocket.js";
import { redactFrames } from "../redaction/frames.js";
import { redactNumbers } from "../redaction/numbers.js";
import type { Redactor } from "../redaction/redactor.js";
import type { SocketSession } from "./schema.js";

export type StoredMessage = SocketSession["messages"][number];

export function messageFrom([, from, content]: StoredMessage): SocketMessage {
  return typeof content === "string"
    ? { from, type: "text", data: Buffer.from(content) }
    : { from, type: "binary", data: Buffer.from(content.base64, "base64") };
}

function storedMessage(at: number, { from, type, data }: SocketMessage): StoredMessage {
  return [roundedMs(at), from, type === "text" ? data.toString() : { base64: data.toString("base64") }];
}

/** The session in pieces that hold both sides' encoded messages. It is not redacted. */
export function sessionOf(
  pieces: readonly { readonly at: number; readonly bytes: Buffer }[],
  protocol?: string,
): SocketSession {
  const messages: StoredMessage[] = [];
  let close: SocketSession["close"];
  for (const { at, bytes } of pieces) {
    for (const message of messagesIn(bytes)) {
      if (message.type === "close") close ??= { at: roundedMs(at), by: message.from, ...closureOf(message) };
      else messages.push(storedMessage(at, message));
    }
  }
  return { ...(protocol && { protocol }), ...(close && { close }), messages };
}

/** Each side's messages are redacted as one stream, since a secret may span deltas. */
export function redactedSession(session: SocketSession, redactor: Redactor): SocketSession {
  const redactedFrom = (side: Side): Iterator<Buffer> => {
    const own = session.messages.filter(([, from]) => from === side).map((one) => messageFrom(one).data);
    return redactNumbers(redactFrames(own, redactor, false), redactor).values();
  };
  const sides = { client: redactedFrom("client"), server: redactedFrom("server") };
  const messages = session.messages.map(([at, from, content]): StoredMessage => {
    const type = typeof content === "string" ? "text" : "binary";
    const [, , redacted] = storedMessage(at, { from, type, data: sides[from].next().value });
    return [at, from, redacted];
  });
  return { ...(redactor.value({ ...session, messages: [] }) as SocketSession), messages };
}

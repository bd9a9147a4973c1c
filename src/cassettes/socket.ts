import { roundedMs } from "../core/clock.js";
import type { Prompt } from "../core/prompt.js";
import type { StoredRequest } from "../core/request.js";
import { closureOf, type Side, type SocketMessage } from "../core/socket.js";
import { messagesIn } from "../framing/websocket.js";
import { asObject } from "../protocols/common/lenient.js";
import type { Operation } from "../protocols/operation.js";
import { redactBody } from "../redaction/body.js";
import type { Redactor } from "../redaction/redactor.js";
import { tryParse } from "../support/json.js";
import { mentionedIn } from "../surroundings/surroundings.js";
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

/** What messages say, in no particular format. Unset where their protocol is not known. */
export function promptOfMessages(
  messages: readonly SocketMessage[],
  { action }: Operation,
): Prompt | undefined {
  return action?.socket?.readSession(messages.map(({ data }) => asObject(tryParse(data.toString()))));
}

/** A whole session as one conversation. `operation` is that of its handshake. */
export function promptOfSession(
  { messages }: Pick<SocketSession, "messages">,
  operation: Operation,
): Prompt | undefined {
  return promptOfMessages(messages.map(messageFrom), operation);
}

/** The client's texts as the body of one request, in which folders and days can be sought. */
export function saidByClient(messages: readonly StoredMessage[]): StoredRequest {
  const texts = messages.flatMap(([, from, content]) =>
    from === "client" && typeof content === "string" ? content : [],
  );
  return { provider: "", method: "", path: "", body: texts.map((text) => tryParse(text) ?? text) };
}

/** Each side's messages are redacted as one stream, since a secret may span deltas. */
export function redactedSession(session: SocketSession, base: Redactor): SocketSession {
  const redactor = base.forMessages(
    session.messages.flatMap(([, from, content]) =>
      typeof content === "string" ? [[tryParse(content) ?? content, from === "server"] as const] : [],
    ),
  );
  const redactedFrom = (side: Side): Iterator<Buffer> => {
    const own = session.messages.filter(([, from]) => from === side).map((one) => messageFrom(one).data);
    const ofSide =
      side === "client" ? redactor.forClient() : redactor.forResponse({ status: 101, headers: {} });
    return redactBody(own, ofSide, false).values();
  };
  const sides = { client: redactedFrom("client"), server: redactedFrom("server") };
  const messages = session.messages.map(([at, from, content]): StoredMessage => {
    const type = typeof content === "string" ? "text" : "binary";
    const [, , redacted] = storedMessage(at, { from, type, data: sides[from].next().value });
    return [at, from, redacted];
  });
  const { recordedIn, ...rest } = session;
  const mentioned = recordedIn ? mentionedIn(saidByClient(messages), recordedIn) : {};
  return {
    ...(Object.keys(mentioned).length > 0 && { recordedIn: mentioned }),
    ...(redactor.value({ ...rest, messages: [] }) as SocketSession),
    messages,
  };
}

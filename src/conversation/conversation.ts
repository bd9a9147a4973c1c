import type { ConversationLayout } from "../protocols/conversation-layout.js";
import { isObject, type JsonObject } from "../support/json.js";

/** A request's body in two parts. Both share their values with the body, and must not be changed. */
export interface Conversation {
  /** The body, with only the instructions that open it left in its list of messages. */
  readonly setup: JsonObject;
  /** The messages after those, as they were sent. */
  readonly messages: readonly unknown[];
}

export function authorOf(message: unknown, layout: ConversationLayout): "system" | "model" | "client" {
  return isObject(message) ? layout.authorOf(message) : "client";
}

/** If this is a tool's result, what it answers: the call's id or, in formats with no ids, the tool's name. */
export function answeredCall(item: unknown, layout: ConversationLayout | undefined): string | undefined {
  const call = isObject(item) ? layout?.answeredCall(item) : undefined;
  return typeof call === "string" ? call : undefined;
}

/** `undefined` if the request has no list of messages: it is in no known format, or has one plain prompt. */
export function splitConversation(
  body: unknown,
  layout: ConversationLayout | undefined,
): Conversation | undefined {
  if (!layout || !isObject(body)) return undefined;
  const all = body[layout.messages];
  if (!Array.isArray(all)) return undefined;
  const first = all.findIndex((message) => authorOf(message, layout) !== "system");
  const opening = first === -1 ? all.length : first;
  return { setup: { ...body, [layout.messages]: all.slice(0, opening) }, messages: all.slice(opening) };
}

import { isDeepStrictEqual } from "node:util";
import type { ConversationLayout } from "../protocols/conversation-layout.js";
import { authorOf, type Conversation } from "./conversation.js";

/** How many messages two turns share at the start, exactly as they were sent. */
export function sharedMessages(one: Conversation, other: Conversation): number {
  const first = one.messages.findIndex(
    (message, index) => !isDeepStrictEqual(message, other.messages[index]),
  );
  return first === -1 ? one.messages.length : first;
}

/**
 * Whether `later` carries on from `earlier`: it has the same messages, and then something that the model said.
 * The setup may differ, as agents change it from turn to turn.
 */
export function follows(later: Conversation, earlier: Conversation, layout: ConversationLayout): boolean {
  const { length } = earlier.messages;
  if (length === 0 || later.messages.length <= length) return false;
  if (sharedMessages(earlier, later) < length) return false;
  return later.messages.slice(length).some((message) => authorOf(message, layout) === "model");
}

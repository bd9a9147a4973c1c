import type { JsonObject } from "../core/json.js";

/** Where a format keeps the parts of a conversation. Paths are written as in `match.ignore`. */
export interface ConversationLayout {
  /** The field that holds the messages. It may hold a plain text instead of a list. */
  readonly messages: string;
  /** The fields that hold the system prompt, besides the messages that are instructions. */
  readonly system: readonly string[];
  /** The fields that hold the tools on offer. */
  readonly tools: readonly string[];
  /** The paths of the ids that a client may make up. */
  readonly clientIds: readonly string[];
  /** The paths of the fields that cannot change the answer. */
  readonly incidental: readonly string[];
  /** The names of the fields whose text a provider signs or encrypts, in a request or a response. */
  readonly signed: readonly string[];
  /** Who a message is from. Tool results are the client's. */
  authorOf(message: JsonObject): "system" | "model" | "client";
  /** If a message or a part of one is a tool's result: the call's id or, with no ids, the tool's name. */
  answeredCall(item: JsonObject): unknown;
}

/** For the formats whose messages have the usual roles. */
export function authorByRole({ role }: JsonObject): "system" | "model" | "client" {
  if (role === "system" || role === "developer") return "system";
  return role === "assistant" ? "model" : "client";
}

/** For the formats that take one prompt, and have no messages. */
export const SINGLE_PROMPT: ConversationLayout = {
  messages: "prompt",
  system: [],
  tools: [],
  clientIds: [],
  incidental: [],
  signed: [],
  authorOf: () => "client",
  answeredCall: () => undefined,
};

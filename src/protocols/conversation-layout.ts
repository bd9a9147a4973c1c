import type { JsonObject } from "../support/json.js";

/** Where a format keeps the parts of a conversation. Paths are written as in `match.ignore`. */
export interface ConversationLayout {
  /** The field that holds the messages. It may hold a plain text instead of a list. */
  readonly messages: string;
  /** The fields that hold the system prompt, besides the messages that are instructions. */
  readonly system: readonly string[];
  /** The fields that hold the tools on offer. */
  readonly tools: readonly string[];
  /** The fields that refer to earlier turns which the provider keeps. */
  readonly storedHistory?: readonly string[];
  /** The paths, in the normal form, of the ids of tool calls. A client may make them up. */
  readonly clientIds: readonly string[];
  /** The paths, in the normal form, where a result names its call by that id. */
  readonly resultIds?: readonly string[];
  /** Set if a result may have an id though its call has none. */
  readonly hasOptionalIds?: boolean;
  /** The names of the fields whose text is JSON, and is compared by value. */
  readonly jsonTexts?: readonly string[];
  /** The paths of the fields that cannot change the answer. */
  readonly incidental: readonly string[];
  /** The paths that say how an answer is streamed, besides `stream`. */
  readonly streamOptions?: readonly string[];
  /** The names of the fields whose text a provider signs or encrypts, in a request or a response. */
  readonly signed: readonly string[];
  /** The names of the fields that, where they are set, mark the whole object around them as signed reasoning. */
  readonly signedBy?: readonly string[];
  /** The names of the only fields that a stream sends in pieces. Unset if its events say which belong together. */
  readonly streamed?: readonly string[];
  /** Who a message is from. Tool results are the client's. */
  authorOf(message: JsonObject): "system" | "model" | "client";
  /** If a message or a part of one is a tool's result: the call's id or, with no ids, the tool's name. */
  answeredCall(item: JsonObject): unknown;
  /** The body with one spelling for all that means the same. It never throws, and never changes `body`. */
  normalForm?(body: JsonObject): JsonObject;
  /** The defaults of the format's maker, which hold for its own models on these providers. Other hosts have their own. */
  readonly makersDefaults?: {
    readonly providers: readonly string[];
    readonly models: RegExp;
    readonly without: (body: JsonObject) => JsonObject;
  };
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

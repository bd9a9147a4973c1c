import { cachePrefixes } from "../cache.js";
import { chunkCodec } from "../chunks/codec.js";
import { chatLayout } from "./conversation-layout.js";
import { ChatDraft } from "./draft.js";
import { bodyOf, choiceEvents, finishingChoices } from "./encode.js";
import { partsOf, trim } from "./plain.js";
import { readPrompt } from "./prompt.js";
import { validate } from "./request.js";

export const chatCodec = chunkCodec({
  cachePrefixes,
  format: "chat",
  conversation: chatLayout,
  usualFirstOutput: 2,
  callIdPrefix: "call_",
  carriesReasoning: (dialect) => dialect.chatReasoning,
  plainObject: "chat.completion",
  chunkObject: "chat.completion.chunk",
  validate,
  readPrompt,
  bodyOf,
  choiceEvents,
  finishingChoices,
  draft: (index) => new ChatDraft(index),
  partsOf,
  trim,
});

import type { Codec } from "../../codec.js";
import { cachePrefixes } from "./cache.js";
import { messagesLayout } from "./conversation-layout.js";
import { bodyOf, encodePlain, PING, streamMessage } from "./encode.js";
import { decodePlain, endPlainEarly } from "./plain.js";
import { readPrompt } from "./prompt.js";
import { MessagesReader } from "./reader.js";
import { validate } from "./request.js";
import { hasBeta } from "./settings.js";

export const messagesCodec: Codec = {
  format: "messages",
  conversation: messagesLayout,
  usualFirstOutput: 4,
  callIdPrefix: "toolu_",
  carriesReasoning: () => true,
  heartbeat: PING,
  validate,
  liftsContext: (request, headers) =>
    hasBeta(headers, "context-1m") || Boolean(request.context_management ?? request.compaction),
  readPrompt,
  encodeStream: (answer, context) => streamMessage(bodyOf(answer, context.request), context),
  encodePlain,
  cachePrefixes,
  reader: (context) => new MessagesReader(context),
  decodePlain,
  plainToStream: streamMessage,
  endPlainEarly,
};

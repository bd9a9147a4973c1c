import type { Codec } from "../../codec.js";
import { bodyOf, PING, streamMessage } from "./encode.js";
import { decodePlain, endPlainEarly } from "./plain.js";
import { readPrompt } from "./prompt.js";
import { MessagesReader } from "./reader.js";
import { validate } from "./request.js";

export const messagesCodec: Codec = {
  format: "messages",
  inputField: "messages",
  usualFirstOutput: 4,
  callIdPrefix: "toolu_",
  carriesReasoning: () => true,
  heartbeat: PING,
  validate,
  readPrompt,
  encodeStream: (answer, context) => streamMessage(bodyOf(answer), context),
  encodePlain: (answer) => JSON.stringify(bodyOf(answer)),
  reader: (context) => new MessagesReader(context),
  decodePlain,
  plainToStream: streamMessage,
  endPlainEarly,
};

import type { Codec } from "../../codec.js";
import { cachePrefixes } from "../cache.js";
import { bodyOf } from "./body.js";
import { responsesLayout } from "./conversation-layout.js";
import { streamResponse } from "./encode.js";
import { decodePlain, endPlainEarly } from "./plain.js";
import { readPrompt } from "./prompt.js";
import { ResponsesReader } from "./reader.js";
import { refusals, validate } from "./request.js";

export const responsesCodec: Codec = {
  format: "responses",
  conversation: responsesLayout,
  usualFirstOutput: 5,
  callIdPrefix: "call_",
  carriesReasoning: () => true,
  refusals,
  validate,
  liftsContext: ({ truncation, context_management }) => truncation === "auto" || Boolean(context_management),
  cachePrefixes,
  readPrompt,
  encodeStream: (answer, context) => streamResponse(bodyOf(answer, context), context),
  encodePlain: (answer, context) => JSON.stringify(bodyOf(answer, context)),
  reader: (context) => new ResponsesReader(context),
  decodePlain,
  plainToStream: streamResponse,
  endPlainEarly,
};

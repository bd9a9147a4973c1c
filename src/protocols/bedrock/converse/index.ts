import { stringifyExact } from "../../../support/json-text.js";
import type { Codec } from "../../codec.js";
import { cachePrefixes } from "./cache.js";
import { converseLayout } from "./conversation-layout.js";
import { bodyOf, streamConverse } from "./encode.js";
import { decodePlain, endPlainEarly } from "./plain.js";
import { readPrompt } from "./prompt.js";
import { ConverseReader } from "./reader.js";
import { validate } from "./request.js";

export const converseCodec: Codec = {
  format: "converse",
  conversation: converseLayout,
  usualFirstOutput: 2,
  callIdPrefix: "tooluse_",
  carriesReasoning: () => true,
  validate,
  readPrompt,
  cachePrefixes,
  encodeStream: (answer, { request }) => streamConverse(bodyOf(answer, request)),
  encodePlain: (answer, { request }) => stringifyExact(bodyOf(answer, request)),
  reader: (context) => new ConverseReader(context),
  decodePlain,
  plainToStream: streamConverse,
  endPlainEarly,
};

import type { Codec } from "../codec.js";
import { bodyOf } from "./body.js";
import { streamResponse } from "./encode.js";
import { decodePlain, endPlainEarly } from "./plain.js";
import { readPrompt } from "./prompt.js";
import { ResponsesReader } from "./reader.js";
import { validate } from "./request.js";

export const responsesCodec: Codec = {
  format: "responses",
  validate,
  readPrompt,
  encodeStream: (answer, { request }) => streamResponse(bodyOf(answer, request)),
  encodePlain: (answer, { request }) => JSON.stringify(bodyOf(answer, request)),
  reader: (context) => new ResponsesReader(context),
  decodePlain,
  plainToStream: streamResponse,
  endPlainEarly,
};

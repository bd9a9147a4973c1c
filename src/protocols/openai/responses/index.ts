import type { Codec } from "../../codec.js";
import { bodyOf } from "./body.js";
import { streamResponse } from "./encode.js";
import { decodePlain, endPlainEarly } from "./plain.js";
import { readPrompt } from "./prompt.js";
import { ResponsesReader } from "./reader.js";
import { validate } from "./request.js";

export const responsesCodec: Codec = {
  format: "responses",
  inputField: "input",
  usualFirstOutput: 5,
  callIdPrefix: "call_",
  carriesReasoning: () => true,
  validate,
  readPrompt,
  encodeStream: (answer, context) => streamResponse(bodyOf(answer, context)),
  encodePlain: (answer, context) => JSON.stringify(bodyOf(answer, context)),
  reader: (context) => new ResponsesReader(context),
  decodePlain,
  plainToStream: streamResponse,
  endPlainEarly,
};

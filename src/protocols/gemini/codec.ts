import type { Codec } from "../codec.js";
import { bodyOf, formatBody, type Service } from "./body.js";
import { decodePlain, endPlainEarly } from "./plain.js";
import { readPrompt } from "./prompt.js";
import { GeminiReader } from "./reader.js";
import { validate, validateWithSchemas } from "./request.js";
import { streamBody } from "./stream.js";

export function codecFor(service: Service): Codec {
  return {
    format: "gemini",
    inputField: "contents",
    usualFirstOutput: 1,
    callIdPrefix: "call_",
    carriesReasoning: () => true,
    validate: service === "gemini" ? validateWithSchemas : validate,
    readPrompt,
    encodeStream: (answer) => streamBody(bodyOf(answer, service)),
    encodePlain: (answer) => formatBody(bodyOf(answer, service)),
    reader: (context) => new GeminiReader(context, service),
    decodePlain,
    plainToStream: streamBody,
    endPlainEarly,
  };
}

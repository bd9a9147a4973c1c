import type { Answer, Part } from "../../core/answer.js";
import { tryParse } from "../../support/json.js";
import type { Codec, CodecContext } from "../codec.js";
import { bodyOf, formatBody, type Service } from "./body.js";
import { geminiLayout } from "./conversation-layout.js";
import { fieldsOf } from "./fields.js";
import { decodePlain, endPlainEarly } from "./plain.js";
import { ENUM_TYPE, readPrompt } from "./prompt.js";
import { GeminiReader } from "./reader.js";
import { validate, validateWithSchemas } from "./request.js";
import { streamBody } from "./stream.js";

/** The generator writes an enum's value as JSON, with quotes. */
function asRequested(answer: Answer, { request }: CodecContext): Answer {
  if (fieldsOf(fieldsOf(request).generationConfig).responseMimeType !== ENUM_TYPE) return answer;
  const unquote = (part: Part): Part => {
    const value = part.type === "text" && tryParse(part.pieces.join(""));
    return typeof value === "string" ? { ...part, pieces: [value] } : part;
  };
  return {
    ...answer,
    choices: answer.choices.map((choice) => ({ ...choice, parts: choice.parts.map(unquote) })),
  };
}

export function codecFor(service: Service): Codec {
  return {
    format: "gemini",
    conversation: geminiLayout,
    usualFirstOutput: 1,
    callIdPrefix: "call_",
    carriesReasoning: () => true,
    validate: service === "gemini" ? validateWithSchemas : validate,
    readPrompt,
    encodeStream: (answer, context) => streamBody(bodyOf(asRequested(answer, context), service, context)),
    encodePlain: (answer, context) => formatBody(bodyOf(asRequested(answer, context), service, context)),
    reader: (context) => new GeminiReader(context, service),
    decodePlain,
    plainToStream: streamBody,
    endPlainEarly,
  };
}

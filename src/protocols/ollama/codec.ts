import type { Answer } from "../../core/answer.js";
import type { JsonObject } from "../../support/json.js";
import { stringifyExact } from "../../support/json-text.js";
import type { Codec, FormatTraits } from "../codec.js";
import { ollamaChatLayout, ollamaGenerateLayout } from "./conversation-layout.js";
import { bodyOf, streamLines } from "./encode.js";
import { CHAT, GENERATE, type Layout } from "./layout.js";
import { decodePlain, endPlainEarly } from "./plain.js";
import { readPrompt } from "./prompt.js";
import { LineReader } from "./reader.js";
import { validate } from "./request.js";

type Traits = Pick<FormatTraits, "format" | "conversation" | "callIdPrefix">;

function codecFor(layout: Layout, traits: Traits, extraFields?: (answer: Answer) => JsonObject): Codec {
  const whole = (answer: Answer): JsonObject => ({ ...bodyOf(layout, answer), ...extraFields?.(answer) });
  return {
    ...traits,
    usualFirstOutput: 1,
    hiddenFinishes: ["content_filter"],
    carriesReasoning: () => true,
    validate,
    readPrompt,
    encodeStream: (answer) => streamLines(layout, whole(answer)),
    encodePlain: (answer) => stringifyExact(whole(answer)),
    reader: (context) => new LineReader(layout, context),
    decodePlain: (body) => decodePlain(layout, body),
    plainToStream: (body) => streamLines(layout, body),
    endPlainEarly: (body, finish, keep) => endPlainEarly(layout, body, finish, keep),
  };
}

export const chatCodec = codecFor(CHAT, {
  format: "ollama_chat",
  conversation: ollamaChatLayout,
  callIdPrefix: "call_",
});

export const generateCodec = codecFor(
  GENERATE,
  { format: "ollama_generate", conversation: ollamaGenerateLayout, callIdPrefix: undefined },
  // Stands for the conversation's tokens, which a client may send back.
  ({ usage }) => ({ context: [usage.input, usage.output] }),
);

import type { Message } from "../../core/prompt.js";
import type { Codec } from "../codec.js";
import { asString, objectsIn } from "../common/lenient.js";
import { roleOf } from "../common/prompt.js";
import { textCodec } from "./codec.js";

export const titanCodec = textCodec({
  request: {
    inputText: "{prompt}",
    textGenerationConfig: { maxTokenCount: "{limit}", stopSequences: "{stop}" },
  },
  finishes: { stop: "FINISH", length: "LENGTH", content_filter: "CONTENT_FILTERED" },
  body: {
    inputTextTokenCount: "{input}",
    results: [{ tokenCount: "{output}", outputText: "{text}", completionReason: "{reason}" }],
  },
  delta: {
    outputText: "{text}",
    index: 0,
    totalOutputTextTokenCount: "{output}",
    completionReason: "{reason}",
    inputTextTokenCount: "{input}",
  },
});

const finishes = { stop: "stop", length: "length" };

export const llamaCodec = textCodec({
  request: { prompt: "{prompt}", max_gen_len: "{limit}" },
  finishes,
  body: {
    generation: "{text}",
    prompt_token_count: "{input}",
    generation_token_count: "{output}",
    stop_reason: "{reason}",
  },
});

/** Mistral's and DeepSeek's on Bedrock differ only in the name of the list. */
export const [mistralCodec, deepseekCodec] = ["outputs", "choices"].map((list) =>
  textCodec({
    request: { prompt: "{prompt}", max_tokens: "{limit}", stop: "{stop}" },
    finishes,
    body: { [list]: [{ text: "{text}", stop_reason: "{reason}" }] },
  }),
) as [Codec, Codec];

/** Anthropic's Text Completions. */
export const claudeCodec = textCodec({
  request: { prompt: "{prompt}", max_tokens_to_sample: "{limit}", stop_sequences: "{stop}" },
  finishes: { stop: "stop_sequence", length: "max_tokens" },
  body: {
    type: "completion",
    id: "{id}",
    completion: "{text}",
    stop_reason: "{reason}",
    model: "{model}",
    stop: "\n\nHuman:",
    log_id: "{id}",
  },
  nameField: "type",
});

const COHERE = { stop: "COMPLETE", length: "MAX_TOKENS", content_filter: "ERROR_TOXIC" };
const TOKENS = { input_tokens: "{input}", output_tokens: "{output}" };
const META = { api_version: { version: "1" }, billed_units: TOKENS };
const PIECE = { is_finished: false, event_type: "text-generation", text: "{text}" };
const END = { is_finished: true, event_type: "stream-end", response: "{body}", finish_reason: "{reason}" };

export const cohereGenerateCodec = textCodec({
  request: { prompt: "{prompt}", max_tokens: "{limit}", stop_sequences: "{stop}" },
  finishes: COHERE,
  body: {
    id: "{uuid}",
    generations: [{ id: "{uuid}", text: "{text}", finish_reason: "{reason}" }],
    prompt: "{prompt}",
    meta: META,
  },
  delta: PIECE,
  last: END,
});

/** The first version of Cohere's Chat. */
export const cohereMessageCodec = textCodec({
  request: { message: "{prompt}", preamble: "{system}", max_tokens: "{limit}", stop_sequences: "{stop}" },
  history: ({ chat_history }) =>
    objectsIn(chat_history).map(({ role, message }): Message => {
      const name = asString(role)?.toLowerCase();
      return { role: name === "chatbot" ? "assistant" : roleOf(name), text: asString(message) ?? "" };
    }),
  finishes: COHERE,
  body: {
    response_id: "{uuid}",
    text: "{text}",
    generation_id: "{uuid}",
    chat_history: [
      { role: "USER", message: "{prompt}" },
      { role: "CHATBOT", message: "{text}" },
    ],
    finish_reason: "{reason}",
    meta: { ...META, tokens: TOKENS },
  },
  first: { is_finished: false, event_type: "stream-start", generation_id: "{uuid}" },
  delta: PIECE,
  last: END,
});

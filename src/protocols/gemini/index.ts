import { jsonArray } from "../../framing/json-array.js";
import { countTokens as countClaudeTokens } from "../anthropic/count-tokens.js";
import { messagesCodec } from "../anthropic/messages/index.js";
import { anthropicStyle } from "../anthropic/style.js";
import type { Codec } from "../codec.js";
import { outlineChatCodec } from "../openai/compatible.js";
import type { Action, Protocol } from "../protocol.js";
import { codecFor } from "./codec.js";
import { countTokens } from "./count-tokens.js";
import { batchEmbedContents, embedContent, predict } from "./embeddings.js";
import { imagen } from "./imagen.js";
import { interactionsCodec } from "./interactions/codec.js";
import { INTERACTIONS } from "./interactions/index.js";
import { liveActions, liveCodec } from "./live/index.js";
import { createAuthToken } from "./live/tokens.js";
import { BATCHES, createBatch } from "./stored/batches.js";
import { CACHES, recall } from "./stored/caches.js";
import { FILES } from "./stored/files.js";
import { SEARCH_STORES } from "./stored/search-stores.js";
import { googleSse } from "./stream.js";
import { geminiStyle, vertexStyle } from "./style.js";

const geminiCodec = codecFor("gemini");
const vertexCodec = codecFor("vertex");

/** A method of a model, as in `models/{model}:countTokens`. The URL names the model, and asks for a stream. */
function method(name: string, action: Partial<Action>): Action {
  const stream = name.startsWith("stream");
  return {
    method: "POST",
    suffix: `:${name}`,
    read: (body, { model }) => ({ ...body, model, stream }),
    ...action,
  };
}

function generation(codec: Codec, extras: (name: string) => Partial<Action> = () => ({})): Action[] {
  const framing: Action["framing"] = ({ query }) => (query?.alt === "sse" ? googleSse : jsonArray);
  return ["generateContent", "streamGenerateContent"].map((name) =>
    method(name, { codec, framing, recall, ...extras(name) }),
  );
}

const IMAGEN = method("predict", {
  codec: imagen,
  takes: (_body, { model = "" }) => /^image(?:n|generation)/.test(model),
});

export const geminiProtocol = {
  styles: { gemini: geminiStyle, vertex: vertexStyle },
  codecs: { gemini: geminiCodec, gemini_live: liveCodec("gemini"), interactions: interactionsCodec, imagen },
  endpoints: {
    gemini_model: [
      ...generation(geminiCodec, (name) => ({
        usualPath: new RegExp(`/(?<model>[^/:]+):${name}$`),
        style: geminiStyle,
      })),
      method("countTokens", { handle: countTokens("gemini") }),
      method("embedContent", { handle: embedContent }),
      IMAGEN,
      method("batchEmbedContents", { handle: batchEmbedContents }),
      method("batchGenerateContent", { handle: createBatch }),
    ],
    gemini_files: [...FILES, ...SEARCH_STORES],
    gemini_batches: BATCHES,
    cached_contents: CACHES,
    interactions: INTERACTIONS,
    vertex_model: [
      ...generation(vertexCodec),
      method("countTokens", { handle: countTokens("vertex") }),
      method("embedContent", { handle: embedContent }),
      IMAGEN,
      method("predict", { handle: predict }),
    ],
    // With its project in the environment, Python's client posts to the base URL itself. It reads a plain body as a stream too.
    vertex_unnamed: [
      { method: "POST", codec: vertexCodec, read: (body) => ({ ...body, model: "unnamed", stream: false }) },
      ...liveActions("vertex"),
    ],
    gemini_live: liveActions("gemini"),
    vertex_live: liveActions("vertex"),
    gemini_tokens: [{ method: "POST", handle: createAuthToken }],
    vertex_anthropic: [
      // `count-tokens` stands in a model's place, and the body names the model.
      method("rawPredict", {
        takes: (_body, { model }) => model === "count-tokens",
        read: (body) => body,
        handle: countClaudeTokens,
        style: anthropicStyle,
      }),
      ...["rawPredict", "streamRawPredict"].map((name) =>
        method(name, { codec: messagesCodec, style: anthropicStyle }),
      ),
    ],
    // Mistral's models take Chat, and their body says whether it is a stream.
    vertex_chat: ["rawPredict", "streamRawPredict"].map((name) =>
      method(name, { codec: outlineChatCodec, read: (body) => body }),
    ),
  },
} satisfies Protocol;

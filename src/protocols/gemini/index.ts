import { jsonArray } from "../../framing/json-array.js";
import { messagesCodec } from "../anthropic/messages/index.js";
import { anthropicStyle } from "../anthropic/style.js";
import type { Codec } from "../codec.js";
import type { Action, Protocol } from "../protocol.js";
import { codecFor } from "./codec.js";
import { countTokens } from "./count-tokens.js";
import { batchEmbedContents, embedContent, predict } from "./embeddings.js";
import { imagen } from "./imagen.js";
import { liveActions, liveCodec } from "./live/index.js";
import { createAuthToken } from "./live/tokens.js";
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
    method(name, { codec, framing, ...extras(name) }),
  );
}

const IMAGEN = method("predict", {
  codec: imagen,
  takes: (_body, { model = "" }) => /^image(?:n|generation)/.test(model),
});

export const geminiProtocol = {
  styles: { gemini: geminiStyle, vertex: vertexStyle },
  codecs: { gemini: geminiCodec, gemini_live: liveCodec("gemini"), imagen },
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
    ],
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
    vertex_anthropic: ["rawPredict", "streamRawPredict"].map((name) =>
      method(name, { codec: messagesCodec, style: anthropicStyle }),
    ),
  },
} satisfies Protocol;

import { ndjson } from "../../framing/ndjson.js";
import type { JsonObject } from "../../support/json.js";
import { anthropicProtocol } from "../anthropic/index.js";
import type { Codec } from "../codec.js";
import { borrowed } from "../common/borrowed.js";
import { openaiProtocol } from "../openai/index.js";
import type { Action, Protocol } from "../protocol.js";
import { chatCodec, generateCodec } from "./codec.js";
import { DIMENSIONS, embed, embedOne, greeting, load, pull, running, show, version } from "./handlers.js";
import { CHAT, GENERATE, type Layout } from "./layout.js";
import { compatibleStyle, ollamaStyle } from "./style.js";

function generation(suffix: string, codec: Codec, layout: Layout): Action[] {
  const hasNoInput = (body: JsonObject): boolean =>
    ((body[codec.conversation.messages] ?? "") as string).length === 0;
  return [
    { method: "POST", suffix, takes: hasNoInput, handle: load(layout) },
    {
      method: "POST",
      suffix,
      codec,
      // An answer is a stream unless the request says otherwise.
      read: (body) => ({ ...body, stream: body.stream !== false }),
      framing: () => ndjson,
    },
  ];
}

const V1 = { style: compatibleStyle };

const { chat, completions, responses, embeddings, models } = openaiProtocol.endpoints;

export const ollamaProtocol = {
  styles: { ollama: ollamaStyle },
  codecs: { ollama_chat: chatCodec, ollama_generate: generateCodec },
  endpoints: {
    ollama: [
      ...generation("/chat", chatCodec, CHAT),
      ...generation("/generate", generateCodec, GENERATE),
      { method: "POST", suffix: "/embed", handle: embed },
      { method: "POST", suffix: "/embeddings", handle: embedOne },
      { method: "POST", suffix: "/show", handle: show },
      { method: "POST", suffix: "/pull", handle: pull },
      { method: "GET", suffix: "/ps", handle: running },
      { method: "GET", suffix: "/version", handle: version },
      ...borrowed("/tags", models.slice(0, 1), { style: ollamaStyle }),
    ],
    ollama_root: ["GET", "HEAD"].map((method) => ({ method, handle: greeting })),
    ollama_v1: [
      ...borrowed("/chat/completions", chat, V1),
      ...borrowed("/completions", completions, V1),
      ...borrowed("/responses", responses, V1),
      ...borrowed("/embeddings", embeddings, {
        ...V1,
        read: (body) => ({ dimensions: DIMENSIONS, ...body }),
      }),
      ...borrowed("/models", models, V1),
      ...borrowed("/messages", anthropicProtocol.endpoints.messages),
    ],
  },
} satisfies Protocol;

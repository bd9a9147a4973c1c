import { ndjson } from "../../framing/ndjson.js";
import { borrowed } from "../common/borrowed.js";
import { MODELS } from "../common/models.js";
import type { Action, Protocol } from "../protocol.js";
import { cohereGenerateCodec, cohereMessageCodec } from "../text/formats.js";
import { cohereChatCodec } from "./chat.js";
import { embed, tokenize } from "./embed.js";
import { rerank } from "./rerank.js";
import { cohereStyle } from "./style.js";

const LINES = { ...ndjson, contentType: "application/stream+json" };

const post = (suffix: string, action: Partial<Action>): Action => ({
  method: "POST",
  suffix,
  style: cohereStyle,
  ...action,
});

export const cohereProtocol = {
  styles: { cohere: cohereStyle },
  codecs: { cohere_chat: cohereChatCodec },
  endpoints: {
    rerank: [{ method: "POST", handle: rerank }],
    cohere_chat: [post("", { codec: cohereChatCodec })],
    cohere_embed: [post("", { handle: (context) => embed({ ...context, params: { version: "v2" } }) })],
    // Its route ends in `{version}`.
    cohere: [
      post("/chat", { codec: cohereChatCodec, takes: (_body, { version }) => version === "v2" }),
      post("/chat", { codec: cohereMessageCodec, framing: () => LINES }),
      post("/generate", { codec: cohereGenerateCodec, framing: () => LINES }),
      post("/embed", { handle: embed }),
      post("/rerank", { handle: rerank }),
      post("/tokenize", { handle: tokenize }),
      ...borrowed("/models", MODELS, { style: cohereStyle }),
    ],
  },
} satisfies Protocol;

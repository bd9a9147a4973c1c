import { MODELS } from "../common/models.js";
import type { Protocol } from "../protocol.js";
import { chatCodec } from "./chat/index.js";
import { completionsCodec } from "./completions/index.js";
import { embeddings } from "./embeddings.js";
import { responsesCodec } from "./responses/index.js";
import { openaiStyle } from "./style.js";

export const openaiProtocol = {
  styles: { openai: openaiStyle },
  codecs: { chat: chatCodec, responses: responsesCodec, completions: completionsCodec },
  endpoints: {
    chat: [{ method: "POST", usualPath: /\/chat\/completions$/, codec: chatCodec }],
    responses: [{ method: "POST", usualPath: /\/responses$/, codec: responsesCodec }],
    // The path that ends in /usage/completions is a usage report.
    completions: [{ method: "POST", usualPath: /(?<!\/usage)\/completions$/, codec: completionsCodec }],
    embeddings: [{ method: "POST", handle: embeddings }],
    models: MODELS,
  },
} satisfies Protocol;

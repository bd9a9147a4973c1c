import type { Format } from "../core/prompt.js";
import { messagesCodec } from "./anthropic/messages/index.js";
import type { Codec } from "./codec.js";
import { chatCodec } from "./openai/chat/index.js";
import { completionsCodec } from "./openai/completions/index.js";
import { responsesCodec } from "./openai/responses/index.js";

export const CODECS: Record<Format, Codec> = {
  chat: chatCodec,
  responses: responsesCodec,
  messages: messagesCodec,
  completions: completionsCodec,
};

/** The format that a generation endpoint speaks, under any base path. `path` has no query. */
export function formatOfPath(path: string): Format | undefined {
  if (path.endsWith("/chat/completions")) return "chat";
  if (path.endsWith("/responses")) return "responses";
  // Threads and stored completions also have paths that end in /messages.
  if (path.endsWith("/v1/messages")) return "messages";
  // This one is OpenAI's usage report.
  if (path.endsWith("/usage/completions")) return undefined;
  return path.endsWith("/completions") ? "completions" : undefined;
}

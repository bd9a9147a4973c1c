import type { Protocol } from "../protocol.js";
import { claudeCodec } from "../text/formats.js";
import { countTokens } from "./count-tokens.js";
import { messagesCodec } from "./messages/index.js";
import { BATCHES } from "./stored/batches.js";
import { FILES } from "./stored/files.js";
import { anthropicStyle } from "./style.js";

export const anthropicProtocol = {
  styles: { anthropic: anthropicStyle },
  codecs: { messages: messagesCodec },
  endpoints: {
    // Threads and stored completions also have paths that end in /messages.
    messages: [
      {
        method: "POST",
        usualPath: /\/v1\/messages$/,
        codec: messagesCodec,
        style: anthropicStyle,
        requiredHeaders: { "anthropic-version": "2023-06-01" },
      },
    ],
    complete: [{ method: "POST", codec: claudeCodec }],
    count_tokens: [{ method: "POST", handle: countTokens }],
    message_batches: BATCHES,
    anthropic_files: FILES,
  },
} satisfies Protocol;

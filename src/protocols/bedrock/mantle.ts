import type { Codec } from "../codec.js";
import { borrowed } from "../common/borrowed.js";
import { compatibleProtocol } from "../openai/compatible.js";
import { openaiProtocol } from "../openai/index.js";
import { responsesCodec } from "../openai/responses/index.js";
import { openaiStyle } from "../openai/style.js";
import type { Action } from "../protocol.js";

const { responses, stored_responses, models, files, batches } = openaiProtocol.endpoints;
const style = openaiStyle;

/** OpenAI's own refusals are not known to apply. */
const codec: Codec = {
  ...responsesCodec,
  validate: (request, checks) =>
    responsesCodec.validate(
      request,
      checks && { ...checks, provider: { ...checks.provider, providerChecks: false } },
    ),
};

/** OpenAI's API, as Bedrock serves it. */
export const MANTLE: readonly Action[] = [
  ...borrowed("/chat/completions", compatibleProtocol.endpoints.compatible_chat),
  ...borrowed("/responses", responses, { style, codec }),
  ...borrowed("/responses/{id}", stored_responses, { style }),
  ...borrowed("/models", models, { style }),
  ...borrowed("/files", files, { style }),
  ...borrowed("/batches", batches, { style }),
];

import { expect } from "vitest";
import { chat, compatibleChat } from "../clients/openai.js";
import { openaiFor } from "../support/targets.js";

/** Each compatible host, with a model and when that reasons. */
export const HOSTS = {
  openrouter: ["openai/gpt-5", "always"],
  mistral: ["magistral-medium-latest", "always"],
  xai: ["grok-4-fast-non-reasoning", "on-request"],
  deepseek: ["deepseek-reasoner", "always"],
  groq: ["openai/gpt-oss-120b", "always"],
  together: ["openai/gpt-oss-120b", "always"],
  perplexity: ["sonar", undefined],
  huggingface: ["openai/gpt-oss-120b", "always"],
  vercel: ["openai/gpt-5", "always"],
  cerebras: ["gpt-oss-120b", "always"],
  zai: ["glm-4.7", "always"],
};

/** OpenAI's SDK looks for an error's words only under `error`, where Mistral has none. */
const connect = (provider) => (tape) =>
  openaiFor(tape, provider).withOptions({
    async fetch(...request) {
      const response = await fetch(...request);
      if (response.ok || provider !== "mistral") return response;
      return Response.json({ error: await response.json() }, { status: response.status });
    },
  });

const { tools: _tools, ...withoutTools } = chat.endings;

export default Object.entries(HOSTS).map(([provider, [model, reasoning]]) => ({
  provider,
  model,
  reasoning,
  searches: provider === "perplexity",
  client: {
    ...compatibleChat,
    send: (tape, target, request) => chat.send(tape, { ...target, connect: connect(provider) }, request),
    endings: provider === "perplexity" ? withoutTools : chat.endings,
    badLimit: { message: expect.stringContaining("max_tokens") },
    vercelReasoning: { [provider]: { reasoningEffort: "low" } },
  },
}));

import { chat, compatibleChat } from "../clients/openai.js";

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

const { tools: _tools, ...withoutTools } = chat.endings;

export default Object.entries(HOSTS).map(([provider, [model, reasoning]]) => ({
  provider,
  model,
  reasoning,
  client: {
    ...compatibleChat,
    endings: provider === "perplexity" ? withoutTools : chat.endings,
    vercelReasoning: { [provider]: { reasoningEffort: "low" } },
  },
}));

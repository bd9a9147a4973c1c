// Hosts that run open models.
import {
  compatibleHost,
  FINGERPRINT,
  NUMBERED_CALLS,
  OPEN_RESPONSES,
  PLAIN_MESSAGE,
  PLAIN_USAGE,
  reasoners,
  TOKEN_COUNT,
} from "./host.js";

export const OPEN_REASONERS = "*gpt-oss* *deepseek-r1* *thinking* *glm-4.6* *glm-4.7* *glm-5* *kimi-k2.5*";

const TIMES = { queue_time: 0.02, prompt_time: 0.01, completion_time: 0.1, total_time: 0.11 };

const GROQ_CHAT = {
  chatWholeCalls: true,
  chatReasoningField: "reasoning",
  chatFields: {
    ...FINGERPRINT,
    id: "chatcmpl-{uuid}",
    service_tier: "on_demand",
    x_groq: { id: "req_{bareId}", seed: 1 },
    "choices[]": { message: PLAIN_MESSAGE },
    usage: { ...TIMES, prompt_tokens_details: null },
  },
  chatFinishFields: { usage: "{body.usage}", x_groq: { usage: "{body.usage}" } },
} as const;

export const groq = compatibleHost({
  name: "groq",
  url: "https://api.groq.com/openai/v1",
  api: {
    "/responses": "responses",
    "/embeddings": "embeddings",
    "/files": "files",
    "/batches": "batches",
    "/audio": "audio",
  },
  models: ["llama-3.3-70b-versatile", "openai/gpt-oss-120b", "moonshotai/kimi-k2-instruct-0905"],
  byModel: [reasoners(OPEN_REASONERS)],
  dialect: { ...GROQ_CHAT, ...OPEN_RESPONSES, embeddingDimensions: 768 },
});

const CEREBRAS_CHAT = {
  chatUsage: "finish",
  chatWholeCalls: true,
  chatReasoningField: "reasoning",
  chatFields: {
    ...FINGERPRINT,
    id: "chatcmpl-{uuid}",
    service_tier: null,
    time_info: { ...TIMES, created: "{created}" },
    "choices[]": { message: PLAIN_MESSAGE },
  },
} as const;

export const cerebras = compatibleHost({
  name: "cerebras",
  url: "https://api.cerebras.ai/v1",
  api: { "/completions": "completions", "/tcp_warming": "warming" },
  models: ["llama3.1-8b", "gpt-oss-120b", "zai-glm-4.7"],
  byModel: [reasoners(OPEN_REASONERS)],
  dialect: CEREBRAS_CHAT,
});

const TOGETHER_CHAT = {
  chatWholeCalls: false,
  chatUsage: "finish",
  chatReasoningField: "reasoning",
  chatFields: {
    id: "{bareId}",
    prompt: [],
    service_tier: null,
    system_fingerprint: null,
    "choices[]": { seed: 1, message: { ...PLAIN_MESSAGE, ...NUMBERED_CALLS, "tool_calls?": [] } },
    usage: { ...PLAIN_USAGE, cached_tokens: "{cachedTokens}" },
  },
} as const;

export const together = compatibleHost({
  name: "together",
  url: "https://api.together.xyz/v1",
  hosts: ["api.together.ai"],
  api: {
    "/completions": "completions",
    "/embeddings": "embeddings",
    "/rerank": "rerank",
    "/audio": "audio",
    "/images": "images",
  },
  models: ["meta-llama/Llama-3.3-70B-Instruct-Turbo", "openai/gpt-oss-120b"],
  byModel: [reasoners(OPEN_REASONERS)],
  style: "bare_model_list",
  dialect: {
    ...TOGETHER_CHAT,
    embeddingDimensions: 1024,
    rerankFields: { object: "rerank", model: "{model}", usage: TOKEN_COUNT },
    modelFields: { type: "chat" },
  },
});

const CLOUDS = "cerebras cohere fireworks-ai groq hf-inference nebius novita nscale sambanova together".split(
  " ",
);
const SERVED = { status: "live", providerId: "{model}", task: "conversational" };

/** The router passes on the answer of whichever cloud serves the model. A suffix on the model's name picks one. */
export const huggingface = compatibleHost({
  name: "huggingface",
  url: "https://router.huggingface.co/v1",
  api: { "/responses": "responses" },
  routes: {
    "/{cloud}/v1/chat/completions": "chat",
    "/{cloud}/{+path}/chat/completions": "chat",
    "/{cloud}/v1/completions": "completions",
    "/{cloud}/v1/embeddings": "embeddings",
    // On the Hub, which its SDKs ask when they are given a cloud's name.
    "/api/models/{+model}": "fixed",
  },
  keys: [{ variable: "HF_TOKEN" }],
  models: ["meta-llama/Llama-3.1-8B-Instruct", "openai/gpt-oss-120b"],
  byModel: [
    { models: ["*:groq"], dialect: GROQ_CHAT },
    { models: ["*:together"], dialect: TOGETHER_CHAT },
    reasoners(OPEN_REASONERS),
  ],
  dialect: {
    ...CEREBRAS_CHAT,
    ...OPEN_RESPONSES,
    fixedBodies: {
      "/api/models/": {
        _id: "{uuid}",
        id: "{model}",
        inferenceProviderMapping: Object.fromEntries(CLOUDS.map((cloud) => [cloud, SERVED])),
      },
    },
  },
});

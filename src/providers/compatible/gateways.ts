// Hosts that stand in front of other makers' APIs.
import { GATEWAY_HEADERS } from "../../protocols/vercel/index.js";
import { OPEN_REASONERS } from "./clouds.js";
import { compatibleHost, FINGERPRINT, NUMBERED_CALLS, reasoners } from "./host.js";

const API = {
  "/responses": "responses",
  "/messages": "messages",
  "/completions": "completions",
  "/embeddings": "embeddings",
  "/rerank": "rerank",
  "/audio": "audio",
  "/images": "images",
} as const;

const MODELS = ["openai/gpt-5", "anthropic/claude-sonnet-4.5", "google/gemini-2.5-flash"];

const BY_MODEL = [
  reasoners("openai/gpt-5 openai/gpt-5-mini* openai/gpt-5-nano* openai/o* x-ai/grok-4*", {
    chatReasoningDetails: ["summary", "encrypted"],
  }),
  reasoners("google/gemini-3*", { chatReasoningDetails: ["text", "encrypted"] }),
  reasoners(OPEN_REASONERS),
];

const COST = {
  cost: "{totalCost}",
  is_byok: false,
  cost_details: {
    upstream_inference_cost: "{totalCost}",
    upstream_inference_prompt_cost: "{inputCost}",
    upstream_inference_completions_cost: "{outputCost}",
  },
};

const USAGE = {
  ...COST,
  prompt_tokens_details: { cache_write_tokens: 0, video_tokens: 0 },
  completion_tokens_details: {
    image_tokens: 0,
    accepted_prediction_tokens: null,
    rejected_prediction_tokens: null,
  },
};

const SERVED_BY = { provider: "OpenAI" };
const NATIVE_FINISH = { native_finish_reason: "{finish_reason}" };

export const openrouter = compatibleHost({
  name: "openrouter",
  url: "https://openrouter.ai/api/v1",
  api: { ...API, "/credits": "fixed" },
  models: MODELS,
  byModel: BY_MODEL,
  // Some apps, such as aider, change their default model when they see this key.
  withheldVariables: ["OPENROUTER_API_KEY"],
  requireKey: false,
  style: "status_error",
  dialect: {
    chatUsage: "always",
    chatReasoningField: "reasoning",
    chatReasoningDetails: ["text"],
    streamComment: "OPENROUTER PROCESSING",
    chatFields: {
      ...SERVED_BY,
      ...FINGERPRINT,
      id: "gen-{created}-{bareId}",
      "choices[]": { ...NATIVE_FINISH, message: { annotations: null, ...NUMBERED_CALLS } },
      usage: USAGE,
    },
    chatChunkFields: {
      ...SERVED_BY,
      "choices[]": { ...NATIVE_FINISH, logprobs: null, delta: { role: "assistant" } },
    },
    chatErrorFields: {
      id: "{body.id}",
      object: "chat.completion.chunk",
      created: "{body.created}",
      model: "{body.model}",
      error: { type: null, param: null, code: 502 },
      choices: [{ index: 0, delta: { content: "" }, finish_reason: "error" }],
    },
    responsesStore: false,
    embeddingFields: { ...SERVED_BY, id: "gen-emb-{bareId}", usage: COST },
    rerankFields: {
      ...SERVED_BY,
      id: "gen-rerank-{bareId}",
      model: "{model}",
      results: "{fullResults}",
      usage: { total_tokens: "{tokens}", cost: "{totalCost}" },
    },
    fixedBodies: {
      "/credits": { data: { total_credits: 100, total_usage: 0 } },
    },
    modelListFields: { links: { next: "{null}" }, total_count: "{data.length}" },
    modelFields: {
      canonical_slug: "{id}",
      name: "{id}",
      context_length: 200_000,
      architecture: { modality: "text->text", input_modalities: ["text"], output_modalities: ["text"] },
      pricing: { prompt: "0.000001", completion: "0.000004" },
      top_provider: { is_moderated: false },
      supported_parameters: ["max_tokens", "reasoning", "response_format", "tool_choice", "tools"],
      links: { details: "/api/v1/models/{id}/endpoints" },
      default_parameters: "{null}",
      per_request_limits: "{null}",
      supported_voices: "{null}",
    },
  },
});

export const vercel = compatibleHost({
  name: "vercel",
  url: "https://ai-gateway.vercel.sh/v1",
  api: API,
  routes: { "/{version}/ai": "ai_gateway" },
  askingHeaders: GATEWAY_HEADERS,
  keys: [{ variable: "AI_GATEWAY_API_KEY" }],
  models: MODELS,
  byModel: BY_MODEL,
  // Apps use these names for their own deployments.
  withheldVariables: ["VERCEL_BASE_URL", "VERCEL_API_BASE", "VERCEL_API_KEY"],
  clientVariables: (baseURL, key) => ({
    AI_GATEWAY_BASE_URL: baseURL,
    ...(key && { AI_GATEWAY_API_KEY: key }),
  }),
  dialect: {
    chatUsage: "finish",
    chatReasoningField: "reasoning",
    chatReasoningDetails: ["text"],
    chatFields: {
      ...FINGERPRINT,
      id: "gen_{bareId}",
      generationId: "gen_{bareId}",
      "choices[]": {
        message: {
          annotations: null,
          provider_metadata: {
            gateway: { generationId: "gen_{bareId}", routing: { originalModelId: "{model}" } },
          },
        },
      },
      usage: { ...USAGE, cache_creation_input_tokens: 0, market_cost: "{totalCost}" },
    },
  },
});

// Hosts that serve their own models.
import {
  compatibleHost,
  FINGERPRINT,
  NUMBERED_CALLS,
  OPEN_RESPONSES,
  PLAIN_MESSAGE,
  PLAIN_USAGE,
  reasoners,
  STORED_RESPONSES,
} from "./host.js";

export const mistral = compatibleHost({
  name: "mistral",
  url: "https://api.mistral.ai/v1",
  hosts: ["api.eu.mistral.ai", "api.us.mistral.ai", "codestral.mistral.ai"],
  api: {
    "/fim/completions": "fim",
    "/agents/completions": "agent_chat",
    "/ocr": "fixed",
    "/embeddings": "embeddings",
    "/moderations": "moderations",
    "/audio/speech": "json_speech",
    "/audio": "audio",
    "/files": "files",
  },
  models: ["mistral-large-latest", "mistral-small-latest", "magistral-medium-latest", "mistral-embed"],
  byModel: [
    reasoners("magistral*"),
    { models: ["codestral-embed*"], dialect: { embeddingDimensions: 1536 } },
  ],
  style: "flat_error",
  dialect: {
    chatUsage: "finish",
    chatWholeCalls: true,
    chatReasoningField: "content",
    bareCallIds: true,
    chatFields: {
      id: "{hexId}",
      service_tier: null,
      system_fingerprint: null,
      "choices[]": { logprobs: null, message: { ...PLAIN_MESSAGE, ...NUMBERED_CALLS } },
      usage: { completion_tokens_details: null, service_tier: "standard" },
    },
    chatChunkFields: { p: "abcdefgh", "choices[]": { logprobs: null } },
    embeddingDimensions: 1024,
    embeddingFields: { id: "{hexId}", usage: { completion_tokens: 0 } },
    modelFields: {
      type: "base",
      name: "{id}",
      capabilities: { completion_chat: true, function_calling: true },
    },
    fixedBodies: {
      "/ocr": {
        pages: [
          {
            index: 0,
            markdown: "# Sample\n\nThe text of the page.",
            images: [],
            tables: [],
            hyperlinks: [],
            dimensions: { dpi: 200, height: 2200, width: 1700 },
          },
        ],
        model: "{model}",
        usage_info: { pages_processed: 1, doc_size_bytes: 1024 },
      },
    },
    fileFields: {
      sample_type: "ocr_input",
      source: "upload",
      deleted: false,
      status: null,
      status_details: null,
    },
  },
});

export const GROK_USAGE = {
  prompt_tokens_details: { text_tokens: "{prompt_tokens}", image_tokens: 0 },
  num_sources_used: 0,
  cost_in_usd_ticks: "{costTicks}",
};

export const xai = compatibleHost({
  name: "xai",
  url: "https://api.x.ai/v1",
  api: {
    ...STORED_RESPONSES,
    "/completions": "completions",
    "/messages": "messages",
    "/embeddings": "embeddings",
    "/images": "images",
    "/tts": "tts",
    "/files": "files",
  },
  models: ["grok-4.3", "grok-4-fast", "grok-code-fast-1", "grok-3-mini"],
  byModel: [
    { models: ["*non-reasoning*"] },
    reasoners("grok-4 grok-4-*", { chatReasoning: false, hiddenReasoning: true }),
    reasoners("grok-4.* grok-code* grok-3-mini*"),
  ],
  style: "text_error",
  dialect: {
    chatWholeCalls: true,
    chatFields: {
      ...FINGERPRINT,
      id: "{uuid}",
      "choices[]": { logprobs: null, message: { annotations: null } },
      usage: { ...GROK_USAGE, completion_tokens: "{spokenTokens}" },
    },
    responsesEffort: "low",
    responsesBodyFields: {
      reasoning: { "summary?": "detailed" },
      "output[]": { "status?": "completed" },
      usage: {
        num_sources_used: 0,
        num_server_side_tools_used: 0,
        cost_in_usd_ticks: "{costTicks}",
        context_details: { input_tokens: "{input_tokens}", output_tokens: "{output_tokens}" },
      },
    },
  },
});

export const deepseek = compatibleHost({
  name: "deepseek",
  url: "https://api.deepseek.com",
  alsoAt: ["/v1", "/beta"],
  api: { "/responses": "responses", "/completions": "completions" },
  routes: { "/anthropic/v1/messages": "messages", "/user/balance": "fixed" },
  models: ["deepseek-v4-flash", "deepseek-v4-pro"],
  byModel: [reasoners("deepseek-reasoner deepseek-v4*")],
  dialect: {
    chatUsage: "finish",
    chatFields: {
      ...FINGERPRINT,
      id: "{uuid}",
      service_tier: null,
      "choices[]": { message: { ...PLAIN_MESSAGE, ...NUMBERED_CALLS } },
      usage: { prompt_cache_hit_tokens: "{cachedTokens}", prompt_cache_miss_tokens: "{uncachedTokens}" },
    },
    ...OPEN_RESPONSES,
    fixedBodies: {
      "/balance": {
        is_available: true,
        balance_infos: [
          { currency: "USD", total_balance: "100.00", granted_balance: "0.00", topped_up_balance: "100.00" },
        ],
      },
    },
  },
});

export const zai = compatibleHost({
  name: "zai",
  url: "https://api.z.ai/api/paas/v4",
  hosts: ["open.bigmodel.cn"],
  alsoAt: ["/api/coding/paas/v4"],
  api: {
    "/embeddings": "embeddings",
    "/rerank": "rerank",
    "/files": "files",
    "/audio": "audio",
    "/images": "images",
  },
  routes: {
    "/api/anthropic/v1/messages": "messages",
    "/api/anthropic/v1/messages/count_tokens": "count_tokens",
  },
  models: ["glm-5", "glm-4.7", "glm-4.7-flash"],
  byModel: [reasoners("glm-4.5* glm-4.6* glm-4.7* glm-5*")],
  dialect: {
    chatUsage: "finish",
    chatWholeCalls: true,
    chatFields: {
      id: "{hexId}",
      request_id: "{hexId}",
      service_tier: null,
      system_fingerprint: null,
      "choices[]": { logprobs: null, message: { ...PLAIN_MESSAGE, ...NUMBERED_CALLS } },
    },
    chatChunkFields: { request_id: null },
  },
});

export const perplexity = compatibleHost({
  name: "perplexity",
  url: "https://api.perplexity.ai",
  alsoAt: ["/v1"],
  api: {
    ...STORED_RESPONSES,
    "/agent": "responses",
    "/sonar": "chat",
    "/search": "fixed",
    "/embeddings": "embeddings",
  },
  models: ["sonar", "sonar-pro", "sonar-reasoning-pro"],
  dialect: {
    chatUsage: "finish",
    chatReasoning: false,
    chatDone: false,
    chatFields: {
      id: "{uuid}",
      service_tier: null,
      system_fingerprint: null,
      citations: "{sourceUrls}",
      search_results: "{sources}",
      "search_results[]": { date: "2026-01-01", last_updated: "2026-01-01", source: "web" },
      "choices[]": { logprobs: null, message: PLAIN_MESSAGE, delta: { role: "assistant", content: "" } },
      usage: {
        ...PLAIN_USAGE,
        search_context_size: "low",
        cost: {
          input_tokens_cost: "{inputCost}",
          output_tokens_cost: "{outputCost}",
          request_cost: 0,
          total_cost: "{totalCost}",
        },
      },
    },
    chatChunkFields: {
      citations: "{body.citations}",
      search_results: "{body.search_results}",
      "choices[]": { logprobs: null, delta: { role: "assistant", refusal: null } },
    },
    chatFinishFields: {
      object: "chat.completion.done",
      "choices[]": { message: "{body.choices.0.message}" },
    },
    embeddingDimensions: 1024,
    embeddingEncoding: "base64_int8",
    fixedBodies: {
      "/search": {
        id: "{uuid}",
        results: [
          { title: "Example", url: "https://example.com/", snippet: "About {query}", date: "2026-01-01" },
        ],
      },
    },
    embeddingFields: {
      usage: { cost: { currency: "USD", input_cost: "{inputCost}", total_cost: "{totalCost}" } },
    },
  },
});

export const voyage = compatibleHost({
  name: "voyage",
  url: "https://api.voyageai.com/v1",
  hosts: ["ai.mongodb.com"],
  hasChat: false,
  api: {
    "/embeddings": "embeddings",
    "/multimodalembeddings": "embeddings",
    "/contextualizedembeddings": "chunk_embeddings",
    "/rerank": "rerank",
  },
  byModel: [
    {
      models: ["*multimodal*"],
      dialect: {
        embeddingFields: {
          usage: { prompt_tokens: null, text_tokens: "{total_tokens}", image_pixels: 0, video_pixels: 0 },
        },
      },
    },
  ],
  style: "detail_error",
  dialect: {
    embeddingDimensions: 1024,
    embeddingFields: { usage: { prompt_tokens: null } },
    rerankFields: {
      id: null,
      results: null,
      object: "list",
      data: "{textResults}",
      model: "{model}",
      usage: { total_tokens: "{tokens}" },
    },
  },
});

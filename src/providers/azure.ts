import { RESPONSE_VERDICTS } from "../protocols/azure/filters.js";
import { STANDARD_DIALECT } from "../protocols/dialect.js";
import type { Routes } from "../protocols/operation.js";
import { COHERE_RERANK } from "./cohere.js";
import { CACHE_RETENTION, FINGERPRINT } from "./compatible/host.js";
import { GROK_USAGE } from "./compatible/makers.js";
import { genericProfile } from "./generic.js";
import type { Profile, RequestHead } from "./profile.js";

const API_VERSION = "2025-04-01-preview";

const ROUTES: Routes = {
  "/openai/deployments/{deployment}": "azure_deployment",
  "/openai": "azure_deployment",
  "/openai/responses": "responses",
  "/openai/responses/{id}": "stored_responses",
  "/openai/models": "models",
  "/openai/v1": "azure_deployment",
  "/openai/v1/responses": "responses",
  "/openai/v1/responses/{id}": "stored_responses",
  "/openai/v1/conversations": "conversations",
  "/openai/v1/files": "files",
  "/openai/v1/models": "models",
  "/openai/v1/batches": "batches",
  "/openai/realtime": "realtime",
  "/openai/v1/realtime": "realtime",
  "/openai/files": "files",
  "/openai/batches": "batches",
  "/models": "azure_deployment",
  "/anthropic/v1/messages": "messages",
  "/anthropic/v1/messages/count_tokens": "count_tokens",
  "/openai/v1/responses/compact": "compact",
  "/openai/v1/responses/input_tokens": "input_tokens",
  "/openai/v1/vector_stores": "vector_stores",
  "/openai/vector_stores": "vector_stores",
  "/providers/cohere/{version}": "cohere",
};

const LATENCY = {
  engine_tbt_ms: 10,
  engine_ttft_ms: 30,
  engine_ttlt_ms: 1000,
  pre_inference_ms: 100,
  service_tbt_ms: 10,
  service_ttft_ms: 300,
  service_ttlt_ms: 1300,
  total_duration_ms: 1300,
  user_visible_ttft_ms: 300,
};

function upstreamFor({ target }: RequestHead, environment: NodeJS.ProcessEnv): string | undefined {
  const { ANTHROPIC_FOUNDRY_BASE_URL: foundry, ANTHROPIC_FOUNDRY_RESOURCE: resource } = environment;
  const ofClaude = foundry || (resource && `https://${resource}.services.ai.azure.com`);
  const ofOpenai = environment.AZURE_OPENAI_ENDPOINT;
  return URL.parse((target.startsWith("/anthropic/") ? ofClaude || ofOpenai : ofOpenai || ofClaude) ?? "")
    ?.href;
}

function clientVariables(
  baseURL: string,
  key: string | undefined,
  outer: NodeJS.ProcessEnv,
): Record<string, string> {
  const usesOnlyAzure = (outer.AZURE_OPENAI_ENDPOINT || outer.AZURE_OPENAI_API_KEY) && !outer.OPENAI_API_KEY;
  return {
    AZURE_OPENAI_ENDPOINT: baseURL,
    ...(key && { AZURE_OPENAI_API_KEY: key }),
    ...(key && outer.AZURE_OPENAI_AD_TOKEN && { AZURE_OPENAI_AD_TOKEN: key }),
    ANTHROPIC_FOUNDRY_BASE_URL: `${baseURL}/anthropic`,
    ...(key && { ANTHROPIC_FOUNDRY_API_KEY: key }),
    // Its clients refuse a resource beside a base URL.
    ...(outer.ANTHROPIC_FOUNDRY_RESOURCE && { ANTHROPIC_FOUNDRY_RESOURCE: "" }),
    OPENAI_API_VERSION: outer.OPENAI_API_VERSION ?? API_VERSION,
    // Python's module-level client refuses to choose when it sees the variables of both.
    OPENAI_API_TYPE: outer.OPENAI_API_TYPE ?? (usesOnlyAzure ? "azure" : "openai"),
  };
}

export const azure: Profile = {
  ...genericProfile("azure"),
  upstreamFor,
  hosts: ["*.openai.azure.com", "*.services.ai.azure.com", "*.cognitiveservices.azure.com"],
  keys: [
    { variable: "AZURE_OPENAI_API_KEY", header: "api-key" },
    { variable: "AZURE_API_KEY", header: "api-key" },
    { variable: "AZURE_OPENAI_AD_TOKEN", header: "authorization" },
    { variable: "ANTHROPIC_FOUNDRY_API_KEY" },
  ],
  // An endpoint that ends in a slash, as the portal shows it, makes some clients send two.
  routes: {
    ...ROUTES,
    ...Object.fromEntries(Object.entries(ROUTES).map(([path, name]) => [`/${path}`, name])),
  },
  models: ["gpt-5", "gpt-4o", "gpt-4o-mini", "text-embedding-3-small"],
  dialect: {
    ...STANDARD_DIALECT,
    hiddenReasoning: true,
    obfuscation: true,
    chatFields: { usage: { latency_checkpoint: LATENCY } },
    rerankFields: COHERE_RERANK,
    chatFinishFields: { latency_checkpoint: LATENCY },
    responsesBodyFields: { ...CACHE_RETENTION, content_filters: RESPONSE_VERDICTS },
  },
  byModel: [
    { models: ["gpt-4*"], dialect: { chatFields: FINGERPRINT } },
    {
      models: ["grok*"],
      dialect: { chatFields: { ...FINGERPRINT, usage: { ...GROK_USAGE, audio_prompt_tokens: 0 } } },
    },
  ],
  promptCaching: true,
  providerChecks: true,
  requireKey: true,
  style: "azure",
  streamErrorMessage: "The server had an error while processing your request.",
  clientVariables,
};

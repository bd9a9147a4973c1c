import { STANDARD_DIALECT } from "../protocols/dialect.js";
import { modelsIn } from "../protocols/models/facts.js";
import { CACHE_RETENTION, FINGERPRINT } from "./compatible/host.js";
import { genericProfile } from "./generic.js";
import type { Profile } from "./profile.js";

export const openai: Profile = {
  ...genericProfile("openai"),
  upstream: "https://api.openai.com",
  basePath: "/v1",
  routes: {
    "/v1/chat/completions": "chat",
    "/v1/responses": "responses",
    "/v1/responses/input_tokens": "input_tokens",
    "/v1/responses/compact": "compact",
    "/v1/vector_stores": "vector_stores",
    "/v1/traces/ingest": "traces",
    "/v1/responses/{id}": "stored_responses",
    "/v1/conversations": "conversations",
    "/v1/files": "files",
    "/v1/batches": "batches",
    "/v1/moderations": "moderations",
    "/v1/completions": "completions",
    "/v1/embeddings": "embeddings",
    "/v1/audio": "audio",
    "/v1/images": "images",
    "/v1/realtime": "realtime",
    "/v1/models": "models",
  },
  models: modelsIn("openai"),
  modelTable: "openai",
  dialect: {
    ...STANDARD_DIALECT,
    hiddenReasoning: true,
    obfuscation: true,
    responsesBodyFields: { billing: { payer: "developer" }, ...CACHE_RETENTION },
  },
  byModel: [{ models: ["gpt-4*"], dialect: { chatFields: FINGERPRINT } }],
  shownLimits: { requests: 15_000, tokens: 40_000_000 },
  promptCaching: true,
  providerChecks: true,
  requireKey: true,
  streamErrorMessage: "The server had an error while processing your request.",
};

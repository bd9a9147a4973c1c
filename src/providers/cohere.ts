import { STANDARD_DIALECT } from "../protocols/dialect.js";
import { reasoners } from "./compatible/host.js";
import { genericProfile } from "./generic.js";
import type { Profile } from "./profile.js";

export const COHERE_RERANK = { meta: { api_version: { version: "2" }, billed_units: { search_units: 1 } } };

export const cohere: Profile = {
  ...genericProfile("cohere"),
  upstreamFor: () => "https://api.cohere.com",
  hosts: ["api.cohere.com", "api.cohere.ai"],
  keys: [{ variable: "CO_API_KEY" }],
  routes: {
    // A base URL with no version gets this one.
    "/v2/chat": "cohere_chat",
    "/v2/embed": "cohere_embed",
    "/v2/rerank": "rerank",
    "/{version}": "cohere",
    "/compatibility/v1/chat/completions": "compatible_chat",
    "/compatibility/v1/embeddings": "embeddings",
  },
  models: ["command-a-03-2025", "command-a-reasoning-08-2025", "embed-v4.0", "rerank-v3.5"],
  byModel: [reasoners("*reasoning* command-a-plus*")],
  requireKey: true,
  lenient: true,
  style: "cohere",
  dialect: { ...STANDARD_DIALECT, rerankFields: COHERE_RERANK },
  withheldVariables: ["CO_API_KEY"],
  clientVariables: (baseURL, key) => ({ CO_API_URL: baseURL, ...(key && { CO_API_KEY: key }) }),
};

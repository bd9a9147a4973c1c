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
    "/v1/responses/{id}": "stored_responses",
    "/v1/conversations": "conversations",
    "/v1/files": "files",
    "/v1/batches": "batches",
    "/v1/moderations": "moderations",
    "/v1/completions": "completions",
    "/v1/embeddings": "embeddings",
    "/v1/models": "models",
  },
  models: [
    "gpt-5",
    "gpt-5-mini",
    "gpt-4o",
    "gpt-4o-mini",
    "gpt-3.5-turbo-instruct",
    "text-embedding-3-small",
  ],
  providerChecks: true,
  requireKey: true,
  streamErrorMessage: "The server had an error while processing your request.",
};

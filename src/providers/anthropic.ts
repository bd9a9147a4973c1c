import { STANDARD_DIALECT } from "../protocols/dialect.js";
import { modelsIn } from "../protocols/models/facts.js";
import { genericProfile } from "./generic.js";
import type { Profile } from "./profile.js";

export const anthropic: Profile = {
  ...genericProfile("anthropic"),
  upstream: "https://api.anthropic.com",
  routes: {
    "/v1/messages": "messages",
    "/v1/messages/count_tokens": "count_tokens",
    "/v1/messages/batches": "message_batches",
    "/v1/complete": "complete",
    "/v1/files": "anthropic_files",
    "/v1/models": "models",
    "/v1/chat/completions": "compatible_chat",
  },
  models: modelsIn("anthropic"),
  modelTable: "anthropic",
  dialect: { ...STANDARD_DIALECT, hiddenReasoning: true },
  shownLimits: { requests: 10_000, tokens: 10_000_000 },
  promptCaching: true,
  providerChecks: true,
  requireKey: true,
  style: "anthropic",
  streamErrorMessage: "Overloaded",
  // LangChain prefers this variable, and a real bearer token must not reach the app.
  clientVariables: (baseURL, key, outer) => ({
    ANTHROPIC_API_URL: baseURL,
    ...(key && outer.ANTHROPIC_AUTH_TOKEN && { ANTHROPIC_AUTH_TOKEN: key }),
  }),
};

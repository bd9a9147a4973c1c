import { genericProfile } from "./generic.js";
import type { Profile } from "./profile.js";

export const anthropic: Profile = {
  ...genericProfile("anthropic"),
  upstream: "https://api.anthropic.com",
  routes: { "/v1/messages": "messages", "/v1/messages/count_tokens": "count_tokens", "/v1/models": "models" },
  models: ["claude-sonnet-4-5", "claude-haiku-4-5"],
  providerChecks: true,
  requireKey: true,
  style: "anthropic",
  streamErrorMessage: "Overloaded",
};

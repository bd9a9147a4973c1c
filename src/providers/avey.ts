import { STANDARD_DIALECT } from "../protocols/dialect.js";
import { genericProfile } from "./generic.js";
import type { Profile } from "./profile.js";

export const avey: Profile = {
  ...genericProfile("avey"),
  upstream: "https://api.avey.ai",
  basePath: "/llm",
  routes: { "/llm/chat/completions": "chat", "/llm/responses": "responses" },
  models: ["olive"],
  anyModel: false,
  requireKey: true,
  dialect: {
    ...STANDARD_DIALECT,
    chatUsage: "always",
    chatReasoning: true,
    chatDoneAfterError: false,
    responsesFailure: "error",
  },
  reasoning: "always",
  contextTokens: 65_536,
  maxOutputTokens: 16_384,
  heartbeatMs: 1000,
  readTimeoutMs: 700_000,
  httpErrorBeforeFirstEvent: true,
};

import { STANDARD_DIALECT } from "../protocols/dialect.js";
import { genericProfile } from "./generic.js";
import { restrictResponses } from "./leiolai-responses.js";
import type { Profile } from "./profile.js";

export const leiolai: Profile = {
  ...genericProfile("leiolai"),
  upstream: "https://api.leiolai.com",
  basePath: "/v1",
  routes: {
    "/v1/chat/completions": "chat",
    "/v1/responses": "responses",
    "/v1/messages": "messages",
    "/v1/completions": "completions",
  },
  models: ["leiolai-1"],
  anyModel: false,
  requireKey: true,
  dialect: {
    ...STANDARD_DIALECT,
    chatDoneAfterError: false,
    responsesFailure: "failed",
    responsesStore: false,
    responsesEffort: "low",
    messagesPing: false,
    completionsEmptyFinish: true,
  },
  reasoning: "never",
  efforts: ["low", "medium", "high", "xhigh"],
  responsesFields: [
    "model",
    "input",
    "mode",
    "stream",
    "store",
    "instructions",
    "reasoning",
    "max_output_tokens",
    "text",
    "tools",
    "tool_choice",
  ],
  modes: { names: ["private", "research"], keys: {} },
  continuous: {
    path: "/v1/continuous/sessions",
    contextSuffix: "/context",
    stopSuffix: "/stop",
    startedEvent: "session.started",
    deltaEvent: "output.delta",
    contextEvent: "context.accepted",
    stoppedEvent: "session.stopped",
  },
  restrict: (format, request, { reasoning }) => {
    if (format === "responses") restrictResponses(request, reasoning !== "never");
  },
};

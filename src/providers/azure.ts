import { STANDARD_DIALECT } from "../protocols/dialect.js";
import { genericProfile } from "./generic.js";
import type { Profile } from "./profile.js";

const API_VERSION = "2025-04-01-preview";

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
    OPENAI_API_VERSION: outer.OPENAI_API_VERSION ?? API_VERSION,
    // Python's module-level client refuses to choose when it sees the variables of both.
    OPENAI_API_TYPE: outer.OPENAI_API_TYPE ?? (usesOnlyAzure ? "azure" : "openai"),
  };
}

export const azure: Profile = {
  ...genericProfile("azure"),
  upstreamFor: (_request, { AZURE_OPENAI_ENDPOINT: endpoint = "" }) => URL.parse(endpoint)?.href,
  hosts: ["*.openai.azure.com", "*.services.ai.azure.com", "*.cognitiveservices.azure.com"],
  keys: [
    { variable: "AZURE_OPENAI_API_KEY", header: "api-key" },
    { variable: "AZURE_API_KEY", header: "api-key" },
    { variable: "AZURE_OPENAI_AD_TOKEN", header: "authorization" },
  ],
  routes: {
    "/openai/deployments/{deployment}": "azure_deployment",
    "/openai/responses": "responses",
    "/openai/responses/{id}": "stored_responses",
    "/openai/models": "models",
    "/openai/v1": "azure_deployment",
    "/openai/v1/responses": "responses",
    "/openai/v1/responses/{id}": "stored_responses",
    "/openai/v1/conversations": "conversations",
    "/openai/v1/files": "files",
    "/openai/v1/models": "models",
    "/models": "azure_deployment",
  },
  models: ["gpt-5", "gpt-4o", "gpt-4o-mini", "text-embedding-3-small"],
  dialect: { ...STANDARD_DIALECT, hiddenReasoning: true, obfuscation: true },
  promptCaching: true,
  providerChecks: true,
  requireKey: true,
  style: "azure",
  streamErrorMessage: "The server had an error while processing your request.",
  clientVariables,
};

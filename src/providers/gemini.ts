import { STANDARD_DIALECT } from "../protocols/dialect.js";
import { reasoners } from "./compatible/host.js";
import { genericProfile } from "./generic.js";
import type { Profile } from "./profile.js";

export const gemini: Profile = {
  ...genericProfile("gemini"),
  upstream: "https://generativelanguage.googleapis.com",
  keys: [{ variable: "GOOGLE_GENERATIVE_AI_API_KEY" }],
  keyInQuery: true,
  routes: {
    // A base URL with no version gets this one.
    "/v1beta/models": "models",
    "/{version}/models": "models",
    "/{version}/models/{model}": "gemini_model",
    "/{version}/tunedModels/{model}": "gemini_model",
    "/{version}/auth_tokens": "gemini_tokens",
    // The SDKs put this after a base URL that may end in a slash.
    "/ws/{method}": "gemini_live",
    "//ws/{method}": "gemini_live",
    "/": "gemini_files",
    "/{version}/cachedContents": "cached_contents",
    "/{version}/batches": "gemini_batches",
    "/{version}/interactions": "interactions",
    "/v1beta/openai/chat/completions": "chat",
    "/v1beta/openai/images": "images",
    "/v1beta/openai/embeddings": "embeddings",
  },
  models: ["gemini-2.5-flash", "gemini-2.5-pro", "gemini-3-flash-preview", "gemini-embedding-001"],
  byModel: [
    { models: ["*-lite*", "*-image*", "*-tts*", "*-live*", "*-audio*"] },
    reasoners("gemini-2.5-* gemini-3* gemini-4* gemini-flash-latest gemini-pro-latest"),
  ],
  dialect: { ...STANDARD_DIALECT, hiddenReasoning: true },
  providerChecks: true,
  requireKey: true,
  style: "gemini",
  contextTokens: 1_048_576,
  streamErrorMessage: "The model is overloaded. Please try again later.",
  httpErrorBeforeFirstEvent: true,
  // GOOGLE_API_KEY is left alone: other Google services read it too.
  clientVariables: (baseURL, key) => ({
    GOOGLE_GEMINI_BASE_URL: baseURL,
    ...(key && { GOOGLE_GENERATIVE_AI_API_KEY: key }),
  }),
};

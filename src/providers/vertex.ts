import { gemini } from "./gemini.js";
import { inherited, type Profile, type RequestHead } from "./profile.js";

const PROJECT = "/{version}/projects/{project}/locations/{location}";
/** Strict, because it becomes part of a host's name. */
const LOCATION = /^\/[^/]+\/projects\/[^/]+\/locations\/(?:(us|eu)|([a-z]+-[a-z]+\d+))\//;

function upstreamFor({ target }: RequestHead): string {
  const [, multiRegion, region] = LOCATION.exec(target) ?? [];
  if (multiRegion) return `https://aiplatform.${multiRegion}.rep.googleapis.com`;
  return `https://${region ? `${region}-` : ""}aiplatform.googleapis.com`;
}

export const vertex: Profile = {
  ...inherited(gemini),
  name: "vertex",
  upstreamFor,
  hosts: ["aiplatform.googleapis.com", "*-aiplatform.googleapis.com", "aiplatform.*.rep.googleapis.com"],
  keys: [
    { variable: "VERTEX_API_KEY", header: "x-goog-api-key" },
    { variable: "VERTEX_ACCESS_TOKEN", header: "authorization" },
  ],
  routes: {
    "/{version}/publishers/google/models": "models",
    "/{version}/publishers/google/models/{model}": "vertex_model",
    [`${PROJECT}/publishers/google/models/{model}`]: "vertex_model",
    [`${PROJECT}/endpoints/{model}`]: "vertex_model",
    [`${PROJECT}/endpoints/openapi/chat/completions`]: "chat",
    [`${PROJECT}/publishers/anthropic/models/{model}`]: "vertex_anthropic",
    "/ws/{service}/BidiGenerateContent": "vertex_live",
    "//ws/{service}/BidiGenerateContent": "vertex_live",
    [`${PROJECT}/publishers/mistralai/models/{model}`]: "vertex_chat",
    [`${PROJECT}/cachedContents`]: "cached_contents",
    "/": "vertex_unnamed",
  },
  // Python's client sends no credential to a base URL of the user's own.
  requireKey: false,
  style: "vertex",
  streamErrorMessage: "The service is currently unavailable.",
  clientVariables: (baseURL) => ({
    GOOGLE_VERTEX_BASE_URL: baseURL,
    ANTHROPIC_VERTEX_BASE_URL: `${baseURL}/v1`,
  }),
};

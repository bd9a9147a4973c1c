const DATED_VERSION = /[?&]api-version=\d{4}-/;
const VERTEX_PATH = /^\/(?:$|v\w+\/(?:projects|publishers)\/)/;

/** A provider, and its own path with the query. */
interface ProviderTarget {
  readonly provider: string;
  readonly target: string;
}

/** Two official clients read another provider's variable for their base URL. This is where they meant to go. */
export function rerouteStray(provider: string, target: string): ProviderTarget {
  // JavaScript's AzureOpenAI prefers OPENAI_BASE_URL to its endpoint. Only it sends a dated api-version.
  if (provider === "openai" && target.startsWith("/v1/") && DATED_VERSION.test(target)) {
    return { provider: "azure", target: `/openai${target.slice("/v1".length)}` };
  }
  // Python's google-genai picks GOOGLE_GEMINI_BASE_URL before it reads GOOGLE_GENAI_USE_VERTEXAI.
  if (provider === "gemini" && VERTEX_PATH.test(target)) return { provider: "vertex", target };
  return { provider, target };
}

/** These label a request or route it to a cache, and the model never sees them. */
export const INCIDENTAL = ["prompt_cache_key", "client_metadata", "metadata", "user", "safety_identifier"];

// How a request names its scope where its URL cannot.

export const SCOPE_HEADER = "x-tokentape-scope";
export const BAGGAGE_KEY = "tokentape-scope";
/** Begins an API key, or a proxy's user name, that names a scope. */
export const SCOPE_PREFIX = "tokentape-scope-";

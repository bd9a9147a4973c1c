export interface StoredPart {
  name: string;
  filename?: string | undefined;
  text?: string | undefined;
  base64?: string | undefined;
}

/** A request as a cassette holds it. It has at most one of `body`, `text`, `base64` and `parts`. */
export interface StoredRequest {
  provider: string;
  method: string;
  /** The provider's own path. */
  path: string;
  query?: Record<string, string | string[]> | undefined;
  /** Only those that `match.headers` names. */
  headers?: Record<string, string> | undefined;
  upgrade?: "websocket" | undefined;
  /** JSON, by value. */
  body?: unknown;
  text?: string | undefined;
  base64?: string | undefined;
  parts?: StoredPart[] | undefined;
}

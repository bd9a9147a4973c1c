const TOKEN_KEY = "tokentape-token";

/** The URL of the scope that this page shows, wherever the server is mounted. */
export const SCOPE_URL = new URL("..", location.href).href.replace(/\/$/, "");

export class ApiError extends Error {
  /** `status` is 0 if no answer came. */
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function savedToken(): string | null {
  return sessionStorage.getItem(TOKEN_KEY);
}

export function saveToken(token: string): void {
  sessionStorage.setItem(TOKEN_KEY, token);
}

/** Calls the control API. A 204 gives `undefined`. */
export async function call<Result>(method: string, path: string, body?: unknown): Promise<Result> {
  const token = savedToken();
  const response = await fetch(path, {
    method,
    headers: token ? { "x-tokentape-token": token } : {},
    body: JSON.stringify(body),
  }).catch(() => {
    throw new ApiError(0, "The server does not answer. The page keeps trying.");
  });
  if (response.ok) return response.status === 204 ? (undefined as Result) : response.json();
  const refusal = await response.json().catch(() => undefined);
  throw new ApiError(response.status, refusal?.error?.message ?? `The server answered ${response.status}.`);
}

export function get<Result>(path: string, query: Record<string, string> = {}): Promise<Result> {
  return call("GET", `${path}?${new URLSearchParams(query)}`);
}

const TOKEN_KEY = "tokentape-token";
const LONGEST_WAIT_MS = 60_000;

/** The URL of the scope that this page shows, wherever the server is mounted. */
export const SCOPE_URL = new URL("..", location.href).href.replace(/\/$/, "");

export class ApiError extends Error {
  /** `status` is 0 if no answer came. `field` is the path of the input at fault. */
  constructor(
    readonly status: number,
    message: string,
    readonly field?: string,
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
    signal: AbortSignal.timeout(LONGEST_WAIT_MS),
  }).catch(() => {
    throw new ApiError(0, "The server does not answer.");
  });
  if (response.ok) return response.status === 204 ? (undefined as Result) : response.json();
  const { message, field } = (await response.json().catch(() => undefined))?.error ?? {};
  throw new ApiError(response.status, message ?? `The server answered ${response.status}.`, field);
}

export function get<Result>(path: string, query: Record<string, string> = {}): Promise<Result> {
  return call("GET", `${path}?${new URLSearchParams(query)}`);
}

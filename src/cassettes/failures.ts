import type { StoredRequest } from "../core/request.js";
import type { Take } from "./schema.js";
import { streamOf } from "./stream.js";

/** A status that says more about the moment, or the key, than about the request. */
export function isTransientStatus(status: number): boolean {
  return status >= 500 || [401, 403, 408, 429].includes(status);
}

/** Why a take is a transient failure, if it is one. */
export function transientFailureOf(request: StoredRequest, take: Take): string | undefined {
  const { status, ending } = take;
  if (isTransientStatus(status)) return `status ${status}`;
  if (ending === "close" || ending === "reset") return "a broken connection";
  const hasError = status < 300 && streamOf(request, take)?.follower.end === "error";
  return hasError ? "an error in the stream" : undefined;
}

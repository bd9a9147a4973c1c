import type { Operation } from "../protocols/operation.js";
import type { Take } from "./schema.js";
import { streamOf } from "./stream.js";

/** A status that says more about the moment, or the key, than about the request. */
export function isTransientStatus(status: number): boolean {
  return status >= 500 || [401, 403, 408, 429].includes(status);
}

/** The answer to a conditional or a range request. Headers do not count in a match, so a plain request would get it too. */
export function answersOnlyItsHeaders(status: number): boolean {
  return [206, 304, 416].includes(status);
}

/** Why a take is a transient failure, if it is one. */
export function transientFailureOf(operation: Operation, take: Take): string | undefined {
  const { status, ending } = take;
  if (isTransientStatus(status)) return `status ${status}`;
  if (ending === "close" || ending === "reset") return "a broken connection";
  const hasError = status < 300 && streamOf(operation, take)?.follower.end === "error";
  return hasError ? "an error in the stream" : undefined;
}

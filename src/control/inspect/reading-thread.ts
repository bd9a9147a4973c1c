import type { StoredRequest } from "../../core/request.js";
import { onWorker } from "../../core/worker-thread.js";
import type { Redactor } from "../../redaction/redactor.js";
import type { Reading, responseViewJob, Seen } from "./response-view.js";

/** Redacting a long stream takes up to a second, which would put gaps into the very streams being watched. */
export function readResponse(
  request: StoredRequest,
  seen: Seen,
  redactor: Redactor,
  withFrames: boolean,
): Promise<Reading> {
  return onWorker<typeof responseViewJob>("responseView", request, seen, redactor.toData(), withFrames);
}

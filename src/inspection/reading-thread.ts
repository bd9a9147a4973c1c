import type { StoredRequest } from "../core/request.js";
import type { Operation } from "../protocols/operation.js";
import type { Redactor } from "../redaction/redactor.js";
import { onWorker } from "../support/worker-thread.js";
import type { Sender } from "./curl.js";
import type { requestViewJob } from "./request-view.js";
import type { Reading, responseViewJob, Seen } from "./response-view.js";
import type { RequestView } from "./views.js";

// Redacting a long exchange takes up to a second, which would put gaps into the very streams being watched.

export function readRequest(
  request: StoredRequest,
  { routing }: Operation,
  redactor: Redactor,
  sender: Sender,
): Promise<RequestView> {
  return onWorker<typeof requestViewJob>("requestView", request, routing, redactor.toData(), sender);
}

export function readResponse(
  request: StoredRequest,
  { routing }: Operation,
  seen: Seen,
  redactor: Redactor,
  withFrames: boolean,
): Promise<Reading> {
  return onWorker<typeof responseViewJob>(
    "responseView",
    request,
    routing,
    seen,
    redactor.toData(),
    withFrames,
  );
}

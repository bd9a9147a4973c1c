import { parentPort } from "node:worker_threads";
import { requestViewJob } from "../inspection/request-view.js";
import { responseViewJob } from "../inspection/response-view.js";
import { storableJob } from "../sources/live/redaction-queue.js";
import { messageOf } from "../support/errors.js";
import type { JobRequest, JobResult, WorkerJob } from "../support/worker-thread.js";

/** What `onWorker` can ask for. */
const JOBS: Readonly<Record<string, WorkerJob>> = {
  storable: storableJob,
  requestView: requestViewJob,
  responseView: responseViewJob,
};

parentPort?.on("message", async ({ name, given, port }: JobRequest) => {
  try {
    port.postMessage({ value: await (JOBS[name] as WorkerJob)(...given) } satisfies JobResult);
  } catch (error) {
    port.postMessage({ failure: messageOf(error) } satisfies JobResult);
  }
  port.close();
});

import { parentPort } from "node:worker_threads";
import { messageOf } from "../core/errors.js";
import type { Job, JobRequest, JobResult } from "../core/worker-thread.js";
import { requestViewJob } from "../inspection/request-view.js";
import { responseViewJob } from "../inspection/response-view.js";
import { storableJob } from "../sources/live/redaction-queue.js";

/** What `onWorker` can ask for. */
const JOBS: Readonly<Record<string, Job>> = {
  storable: storableJob,
  requestView: requestViewJob,
  responseView: responseViewJob,
};

parentPort?.on("message", async ({ name, given, port }: JobRequest) => {
  try {
    port.postMessage({ value: await (JOBS[name] as Job)(...given) } satisfies JobResult);
  } catch (error) {
    port.postMessage({ failure: messageOf(error) } satisfies JobResult);
  }
  port.close();
});

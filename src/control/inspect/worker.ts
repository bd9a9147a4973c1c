import { parentPort } from "node:worker_threads";
import { Redactor } from "../../redaction/redactor.js";
import type { Job } from "./reading-thread.js";
import { responseView } from "./response-view.js";

parentPort?.on("message", ({ given: [request, seen, redactor], port }: Job) => {
  // Objects cross between threads without their classes.
  const pieces = seen.pieces.map(({ at, bytes }) => ({ at, bytes: Buffer.from(bytes) }));
  port.postMessage(responseView(request, { ...seen, pieces }, Object.assign(Redactor.create(), redactor)));
  port.close();
});

import { createRequire } from "node:module";
import { MessageChannel, type MessagePort, Worker } from "node:worker_threads";
import type { responseView } from "./response-view.js";

type Reading = ReturnType<typeof responseView>;

export interface Job {
  readonly given: Parameters<typeof responseView>;
  /** Closed with no message if the job fails. */
  readonly port: MessagePort;
}

let worker: Worker | undefined;

function startWorker(): Worker {
  const started = new Worker(createRequire(import.meta.url).resolve("#inspector-worker"), { execArgv: [] });
  started.on("error", (error) => {
    process.emitWarning(error);
    worker = undefined;
  });
  started.unref();
  return started;
}

/**
 * `responseView`, on another thread. Redacting a long stream takes up to a second, and on the server's own
 * thread that would put gaps into the very streams that are being watched, or recorded.
 */
export function readResponse(...given: Job["given"]): Promise<Reading> {
  const { port1, port2 } = new MessageChannel();
  worker ??= startWorker();
  worker.postMessage({ given, port: port2 } satisfies Job, [port2]);
  return new Promise((resolve, reject) => {
    port1.once("message", resolve);
    port1.once("close", () => reject(new Error("The response could not be read.")));
  });
}

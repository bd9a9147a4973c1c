import { createRequire } from "node:module";
import { MessageChannel, type MessagePort, Worker } from "node:worker_threads";
import { asOwnTraffic } from "./own-traffic.js";

/** A function that `server/worker.ts` lists by name. What it takes and gives must survive `structuredClone`. */
export type WorkerJob = (...given: never[]) => unknown;

export interface JobRequest {
  readonly name: string;
  readonly given: never[];
  readonly port: MessagePort;
}

export type JobResult = { readonly value: unknown } | { readonly failure: string };

let worker: Worker | undefined;

function startWorker(): Worker {
  const started = new Worker(createRequire(import.meta.url).resolve("#worker"), {
    execArgv: [],
    // Its garbage is short-lived, and by default V8 lets 48 MB of it gather.
    resourceLimits: { maxYoungGenerationSizeMb: 6 },
  });
  started.on("error", (error) => {
    process.emitWarning(error);
    worker = undefined;
  });
  started.unref();
  return started;
}

/**
 * Runs a job on the one worker thread, which starts on first use. On the server's own thread, work
 * such as redacting a long exchange would put gaps into the streams that are being played or recorded.
 * Objects cross without their classes, so a `Buffer` arrives as a `Uint8Array`.
 */
export function onWorker<Work extends WorkerJob>(
  name: string,
  ...given: Parameters<Work>
): Promise<Awaited<ReturnType<Work>>> {
  const { port1, port2 } = new MessageChannel();
  worker ??= asOwnTraffic(startWorker);
  worker.postMessage({ name, given, port: port2 } satisfies JobRequest, [port2]);
  return new Promise((resolve, reject) => {
    port1.once("message", (result: JobResult) => {
      if ("failure" in result) reject(new Error(result.failure));
      else resolve(result.value as Awaited<ReturnType<Work>>);
    });
    port1.once("close", () => reject(new Error("the worker thread ended")));
  });
}

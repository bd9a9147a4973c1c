// The build puts these in place of the globals of the same names, in our code and in the libraries that we bundle.
// A test may have faked the timers, even before we were loaded, and jsdom lacks or replaces the others.
import { createHook } from "node:async_hooks";
import { Buffer } from "node:buffer";
import { scheduler } from "node:timers/promises";
import { runInNewContext } from "node:vm";
import { hostGlobal, processWide } from "./process-wide.js";

export { Blob } from "node:buffer";
export { webcrypto as crypto } from "node:crypto";
export { performance } from "node:perf_hooks";
export { ReadableStream, TransformStream, WritableStream } from "node:stream/web";
export { URL, URLSearchParams } from "node:url";
export { TextDecoder, TextEncoder } from "node:util";
export { MessageChannel, MessagePort } from "node:worker_threads";

type Callback = (...given: unknown[]) => void;

interface Natives {
  Timeout: new (
    callback: Callback,
    ms: number | undefined,
    given: unknown[],
    repeats: boolean,
    keepsAlive: boolean,
  ) => NodeJS.Timeout;
  Immediate: new (callback: Callback, given: unknown[]) => NodeJS.Immediate;
  Date: DateConstructor;
}

/** Fakes replace the functions of `node:timers` too, but not the scheduler's class, whose timers show Node's own classes. */
const natives = processWide("natives", () => {
  const found: Record<string, unknown> = { Date: runInNewContext("Date") };
  const hook = createHook({
    init(_id, type, _cause, resource): void {
      found[type] = resource.constructor;
    },
  }).enable();
  const untouched: typeof scheduler = Object.getPrototypeOf(scheduler);
  void untouched.wait.call(scheduler, 0);
  void untouched.yield.call(scheduler);
  hook.disable();
  return found as unknown as Natives;
});

const NativeDate = natives.Date;
const NativeBytes: Uint8ArrayConstructor = Object.getPrototypeOf(Buffer.prototype).constructor;

export { NativeBytes as Uint8Array, NativeDate as Date };
export const { AbortController, AbortSignal, Event, EventTarget, structuredClone } = hostGlobal;
export const fetch: typeof hostGlobal.fetch = (...given) => hostGlobal.fetch(...given);

export function setTimeout(callback: Callback, ms?: number, ...given: unknown[]): NodeJS.Timeout {
  return new natives.Timeout(callback, ms, given, false, true).refresh();
}

export function setInterval(callback: Callback, ms?: number, ...given: unknown[]): NodeJS.Timeout {
  return new natives.Timeout(callback, ms, given, true, true).refresh();
}

export function setImmediate(callback: Callback, ...given: unknown[]): NodeJS.Immediate {
  return new natives.Immediate(callback, given);
}

export function clearTimeout(timer: unknown): void {
  (timer as Record<symbol, () => void> | undefined)?.[hostGlobal.Symbol.dispose]?.();
}

export function queueMicrotask(callback: Callback): void {
  void Promise.resolve().then(() => callback());
}

const nextTick: typeof process.nextTick = (...given) => hostGlobal.process.nextTick(...given);

export { clearTimeout as clearImmediate, clearTimeout as clearInterval, nextTick as "process.nextTick" };

// The build puts this in place of `node:timers/promises`, which fake timers replace too.
import type { TimerOptions } from "node:timers";
import { scheduler } from "node:timers/promises";

const untouched: typeof scheduler = Object.getPrototypeOf(scheduler);

export function setTimeout<Value>(ms: number, value: Value, options?: TimerOptions): Promise<Value> {
  return untouched.wait.call(scheduler, ms, options).then(() => value);
}

export function setImmediate(): Promise<void> {
  return untouched.yield.call(scheduler);
}

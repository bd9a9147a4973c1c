import { AsyncLocalStorage } from "node:async_hooks";
import { processWide } from "./process-wide.js";

const isOwn = processWide("ownTraffic", () => new AsyncLocalStorage<true>());

/** Marks what `connect` opens as the server's own, which `intercept()` in the same process must leave alone. */
export function asOwnTraffic<Result>(connect: () => Result): Result {
  return isOwn.run(true, connect);
}

export function isOwnTraffic(): boolean {
  return isOwn.getStore() === true;
}

import { randomUUID } from "node:crypto";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { syncBuiltinESMExports } from "node:module";
import { TapeError } from "../../support/errors.js";
import { processWide } from "../../support/process-wide.js";
import { claims, currentCaller, enter, enterHandler, RANKS, type ScopeClaim } from "./callers.js";
import { guardChildren } from "./children.js";
import { redirectFetch } from "./fetch.js";
import { redirectHttp, redirectHttp2 } from "./http.js";
import { followQueues } from "./queues.js";
import { routeConnection, routeRequest } from "./routing.js";
import { guardSockets } from "./sockets.js";
import { guardWorkers, tellWorkers } from "./workers.js";

/** The scope that gets the requests. */
export interface InterceptTarget extends Pick<ScopeClaim, "url" | "token" | "rules"> {
  /** Aborts as the scope is closed. */
  readonly signal?: AbortSignal;
}

/** Lasts until it is stopped, or its scope is closed. */
export interface Interception {
  /** Ends it, as `using` does too. */
  stop(): void;
  [Symbol.dispose](): void;
}

const REQUEST_ARRIVES = "http.server.request.start";

const undos = processWide<(() => void)[]>("undos", () => []);

function isOurServer({ host }: URL): boolean {
  return [...claims].some(({ url }) => new URL(url).host === host);
}

/**
 * The hooks stay after the last interception, for requests that outlive their test, and pass all else on.
 * They are set anew each time, since the app may have replaced what they wrap, as `setGlobalDispatcher` does.
 */
export function installHooks(): void {
  for (const undo of undos.splice(0)) undo();
  subscribe(REQUEST_ARRIVES, enterHandler);
  undos.push(
    ...redirectFetch(routeRequest),
    ...redirectHttp(routeRequest),
    redirectHttp2(routeRequest),
    ...guardSockets(routeConnection, isOurServer),
    guardWorkers(),
    guardChildren(),
    () => unsubscribe(REQUEST_ARRIVES, enterHandler),
  );
  syncBuiltinESMExports();
}

/** Sends this process's requests to providers' hosts to a scope, from the caller and from all that it goes on to start. */
export function intercept({ signal, ...target }: InterceptTarget, rank?: number): Interception {
  if (signal?.aborted) throw new TapeError("intercept: this scope has been closed");
  const outer = currentCaller();
  const { test } = outer;
  const claim: ScopeClaim = {
    ...target,
    id: randomUUID(),
    test,
    rank: rank ?? (test ? RANKS.test : RANKS.file),
  };
  claims.add(claim);
  if (test) test.claim = claim;
  installHooks();
  tellWorkers();
  if (rank !== RANKS.process) {
    undos.push(...followQueues());
    enter({ test, claim });
  }
  const end = (isClosed: boolean): void => {
    if (!claims.delete(claim)) return;
    claim.isClosed = isClosed;
    if (test?.claim === claim) test.claim = [...claims].findLast((other) => other.test === test) ?? claim;
    // The code that ends it goes on as it was before. Only what was started in between can be late.
    if (currentCaller().claim === claim) enter(outer);
    tellWorkers();
  };
  const stop = (): void => end(false);
  signal?.addEventListener("abort", () => end(true));
  return { stop, [Symbol.dispose]: stop };
}

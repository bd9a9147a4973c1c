// Whose request is this? The answer follows each test through its awaits, timers and callbacks.
import { AsyncLocalStorage, executionAsyncResource } from "node:async_hooks";
import type { HostRules } from "../../ingress/hosts.js";
import { processWide } from "../../support/process-wide.js";

/** A test, or one run of a sweep. */
export interface Test {
  readonly name: string;
  /** A sweep abandons a run that hangs, so its late requests are refused but fail nothing. */
  readonly mayLinger?: boolean;
  hasEnded?: boolean;
  /** The last that it began, which also judges its late requests. */
  claim?: ScopeClaim | undefined;
}

/** One scope's claim on requests: the state behind an `Interception`. */
export interface ScopeClaim {
  readonly id: string;
  /** The scope's root. */
  readonly url: string;
  readonly token: string | undefined;
  readonly rules: () => HostRules;
  /** A request that no test started goes to the highest: a test's claim, then a file's, then the process's. */
  readonly rank: number;
  readonly test?: Test | undefined;
  /** Set when its scope closes. One that was only stopped lets its requests go. */
  isClosed?: boolean;
}

export interface Caller {
  readonly test?: Test | undefined;
  readonly claim?: ScopeClaim | undefined;
}

export const RANKS = { process: 0, file: 1, test: 2 } as const;

export const claims = processWide("claims", () => new Set<ScopeClaim>());
const storage = processWide("callers", () => new AsyncLocalStorage<Caller>());
/** In a worker thread, the test that started it. */
const thread = processWide<{ caller: Caller }>("thread", () => ({ caller: {} }));

export function currentCaller(): Caller {
  return storage.getStore() ?? thread.caller;
}

export function setThreadCaller(caller: Caller): void {
  thread.caller = caller;
}

/** Makes `caller` the current one for all that this code goes on to start, and for nothing else. */
export function enter(caller: Caller): void {
  storage.enterWith(caller);
  // Before Node 24, the store is kept on a resource that all older promises share, and other tests would inherit it.
  const { kResourceStore: key } = storage as { kResourceStore?: symbol };
  const resource = executionAsyncResource() as Record<symbol, unknown>;
  if (key) void Promise.resolve().then(() => Object.assign(resource, { [key]: undefined }));
}

/** One run of the calling test's sweep. Until it intercepts for itself, its requests go where the test's do. */
export function sweepRun(): Test {
  const { test, claim = test?.claim } = currentCaller();
  return { name: "a run of the sweep", mayLinger: true, claim };
}

/** Runs a test, or one of its hooks, so that all that it starts is known as that test's. */
export function runAs<Result>(test: Test | undefined, work: () => Result): Result {
  return storage.run({ test }, work);
}

/** The same function, which runs for the current caller whoever calls it. */
export function boundToCaller<Given extends unknown[]>(job: (...given: Given) => unknown): typeof job {
  const caller = currentCaller();
  return (...given) => storage.run(caller, job, ...given);
}

/** The claims that are first in line for a request that no test started. */
export function foremostClaims(among: readonly ScopeClaim[] = [...claims]): ScopeClaim[] {
  const highest = Math.max(...among.map(({ rank }) => rank));
  return among.filter(({ rank }) => rank === highest);
}

/** Who may answer a caller. */
export interface Standing {
  /** Several cannot be told apart. */
  readonly candidates: readonly ScopeClaim[];
  /** Why none may answer after all. The candidates then only say which hosts are refused. */
  readonly bar?: "late" | "unclaimed";
}

export function standingOf({ test, claim }: Caller): Standing {
  for (const own of [claim, test?.claim]) {
    if (own && claims.has(own)) return { candidates: [own] };
    if (own?.isClosed && (own === claim || test?.hasEnded)) return { candidates: [own], bar: "late" };
  }
  if (!test) return { candidates: foremostClaims() };
  if (test.hasEnded) return { candidates: foremostClaims(), bar: "late" };
  const shared = foremostClaims([...claims].filter(({ rank }) => rank < RANKS.test));
  return shared.length > 0 ? { candidates: shared } : { candidates: foremostClaims(), bar: "unclaimed" };
}

/** A server's handler works for whichever test is running as a request arrives, whoever started the server. */
export function enterHandler(): void {
  const { candidates, bar } = standingOf(currentCaller());
  if (!bar && candidates.length === 1 && candidates[0]?.test) return void enter({ claim: candidates[0] });
  const [claim, ...others] = foremostClaims();
  if (others.length === 0) enter({ claim });
  else if (bar) enter({});
}

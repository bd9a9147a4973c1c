// A worker thread has its own copy of every module, so each loads the preload and mirrors its parent's claims.
import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import threads, { BroadcastChannel, type MessagePort, type WorkerOptions } from "node:worker_threads";
import type { HostRules } from "../../ingress/hosts.js";
import { codeOf, messageOf, TapeError } from "../../support/errors.js";
import { isOwnTraffic } from "../../support/own-traffic.js";
import { processWide } from "../../support/process-wide.js";
import { claims, currentCaller, type ScopeClaim, setThreadCaller, standingOf } from "./callers.js";
import { replace } from "./redirect.js";

interface SentClaim extends Omit<ScopeClaim, "rules" | "test"> {
  readonly rules: HostRules;
}

/** What a worker is started with. */
export interface Heritage {
  readonly channel: string;
  readonly claims: readonly SentClaim[];
  /** The claim of the test that started it. */
  readonly owner?: string | undefined;
}

type Notice = Pick<Heritage, "claims"> | { readonly failure: string };

const HERITAGE = "tokentape";

interface Family {
  /** To the workers of this thread, once it has any. */
  down?: BroadcastChannel;
  up?: BroadcastChannel;
  mirrored: ScopeClaim[];
  hasSoughtWorkers?: boolean;
}

const family = processWide<Family>("family", () => ({ mirrored: [] }));

function preloadPath(): string {
  return createRequire(import.meta.url).resolve("#preload");
}

function sentClaims(): SentClaim[] {
  return [...claims].map(({ id, url, token, rank, rules }) => ({ id, url, token, rank, rules: rules() }));
}

/** Fails the run as every test runner understands it, and as Node does where there is none. */
export function failRun(error: Error): void {
  if (family.up) family.up.postMessage({ failure: error.message } satisfies Notice);
  else void Promise.reject(error);
}

function heritage(owner?: ScopeClaim): Heritage {
  if (!family.down) {
    family.down = new BroadcastChannel(`tokentape-${randomUUID()}`).unref();
    family.down.onmessage = (event) => {
      const notice = (event as MessageEvent).data as Notice;
      if ("failure" in notice) failRun(new TapeError(notice.failure));
    };
  }
  return { channel: family.down.name, claims: sentClaims(), owner: owner?.id };
}

export function tellWorkers(): void {
  family.down?.postMessage({ claims: sentClaims() } satisfies Notice);
}

function mirror(notice: Notice): void {
  if (!("claims" in notice)) return;
  const earlier = family.mirrored;
  family.mirrored = notice.claims.map((sent) =>
    Object.assign(earlier.find(({ id }) => id === sent.id) ?? {}, sent, { rules: () => sent.rules }),
  );
  for (const claim of earlier)
    if (!family.mirrored.includes(claim)) claims.delete(Object.assign(claim, { isClosed: true }));
  for (const claim of family.mirrored) claims.add(claim);
  tellWorkers();
}

/** Catches up before each decision, since the parent's news may lie behind the job that is being run. */
export function followParent(): void {
  const next = (): { message: Notice } | undefined =>
    family.up && threads.receiveMessageOnPort(family.up as unknown as MessagePort);
  for (let received = next(); received; received = next()) mirror(received.message);
}

/** In a worker, takes up the parent's claims. Returns whether there is a parent that intercepts. */
export function joinParent(given = threads.getEnvironmentData(HERITAGE) as Heritage | undefined): boolean {
  if (!given || family.up) return false;
  family.up = new BroadcastChannel(given.channel).unref();
  family.up.onmessage = (event) => mirror((event as MessageEvent).data);
  mirror(given);
  setThreadCaller({ claim: family.mirrored.find(({ id }) => id === given.owner) });
  return true;
}

/** Only the inspector can reach into a worker that is running already, such as one of a pool made at import. */
function reachRunningWorkers(): void {
  if (family.hasSoughtWorkers || !threads.isMainThread || !process.features.inspector) return;
  family.hasSoughtWorkers = true;
  const session = new (process.getBuiltinModule("node:inspector").Session)();
  const path = JSON.stringify(preloadPath());
  session.connect();
  session.on("NodeWorker.attachedToWorker", ({ params: { sessionId } }) => {
    const load = `process.getBuiltinModule("node:module").createRequire(${path})(${path})`;
    const expression = `${load}.follow(${JSON.stringify(heritage())})`;
    const message = JSON.stringify({ id: 1, method: "Runtime.evaluate", params: { expression } });
    session.post("NodeWorker.sendMessageToWorker", { sessionId, message });
  });
  session.post("NodeWorker.enable", { waitForDebuggerOnStart: false });
  session.disconnect();
}

/** Has every worker intercept from its start. Returns the way to undo that. */
export function guardWorkers(): () => void {
  reachRunningWorkers();
  return replace(
    threads,
    "Worker",
    (Worker) =>
      new Proxy(Worker, {
        construct(target, [file, options = {}]: [string, WorkerOptions?], subclass): object {
          if (isOwnTraffic()) return Reflect.construct(target, [file, options], subclass);
          const caller = currentCaller();
          const { candidates, bar } = standingOf(caller);
          const owner = (caller.claim ?? caller.test?.claim) && !bar ? candidates[0] : undefined;
          threads.setEnvironmentData(HERITAGE, heritage(owner));
          const start = (flags: string[]): object =>
            Reflect.construct(
              target,
              [file, { ...options, execArgv: ["--require", preloadPath(), ...flags] }],
              subclass,
            );
          try {
            return start(options.execArgv ?? process.execArgv);
          } catch (error) {
            if (options.execArgv || codeOf(error) !== "ERR_WORKER_INVALID_EXEC_ARGV") throw error;
            // Node names the flags that hold for a whole process, which a worker may inherit but not be given.
            const named = messageOf(error).split(/[:,] /);
            return start(process.execArgv.filter((flag) => !named.includes(flag)));
          } finally {
            threads.setEnvironmentData(HERITAGE, undefined as never);
          }
        },
      }),
  );
}

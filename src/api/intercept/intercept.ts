import { AsyncLocalStorage, executionAsyncResource } from "node:async_hooks";
import { syncBuiltinESMExports } from "node:module";
import { TapeError } from "../../core/errors.js";
import { isLoopback } from "../../core/host-names.js";
import { type HostRules, isRefused, providerOf, REFUSAL_PATH } from "../../ingress/hosts.js";
import { redirectFetch } from "./fetch.js";
import { redirectHttp, redirectHttp2 } from "./http.js";
import type { Redirect } from "./redirect.js";

/** The scope that gets the requests. */
export interface InterceptTarget {
  /** The scope's root. */
  readonly url: string;
  readonly token: string | undefined;
  readonly rules: () => HostRules;
  /** Aborts as the scope is closed. */
  readonly signal?: AbortSignal;
}

/** Lasts until it is stopped, or its scope is closed. */
export interface Interception {
  stop(): void;
  [Symbol.dispose](): void;
}

const active = new Set<InterceptTarget>();
/** Follows each test through its awaits, timers and callbacks. */
const current = new AsyncLocalStorage<InterceptTarget>();
let undos: (() => void)[] = [];

/** Makes `target` the current one for all that the caller goes on to start, and for nothing else. */
function enter(target: InterceptTarget): void {
  current.enterWith(target);
  // Before Node 24, the store is kept on a resource that all older promises share, and other tests would inherit it.
  const { kResourceStore: key } = current as { kResourceStore?: symbol };
  const resource = executionAsyncResource() as Record<symbol, unknown>;
  if (key) queueMicrotask(() => Object.assign(resource, { [key]: undefined }));
}

function redirectTo({ url: root, token, rules: rulesOf }: InterceptTarget, url: URL): Redirect | undefined {
  const rules = rulesOf();
  const headers: Redirect["headers"] = token ? { "x-tokentape-token": token } : {};
  const found = providerOf(rules.hosts, url);
  if (found) {
    const target = url.pathname.slice(found.path.length) + url.search;
    return { url: new URL(`${root}/${found.provider}${target}`), headers };
  }
  const own = new URL(root);
  // OpenAI's Realtime client makes wss of any base URL, and our port speaks no TLS.
  if (url.host === own.host && url.protocol !== own.protocol)
    return { url: new URL(own.origin + url.pathname + url.search), headers };
  const isLocal = isLoopback(url.hostname) || url.host === own.host;
  if (isLocal || !isRefused(rules, url)) return undefined;
  return { url: new URL(`${root}/_tokentape${REFUSAL_PATH}?host=${encodeURIComponent(url.host)}`), headers };
}

function redirect(url: URL): Redirect | undefined {
  const own = current.getStore();
  if (own && active.has(own)) return redirectTo(own, url);
  // It comes from code that no test started, such as a server's handler. That is clear only while there is one test.
  const [first, ...others] = [...active].map((target) => redirectTo(target, url));
  if (others.some((other) => other?.url.href !== first?.url.href)) {
    throw new TapeError(
      `intercept: ${active.size} scopes are intercepting, and this request to ${url.host} comes from none of their tests. Call intercept() in the test itself, before the code that makes the request.`,
    );
  }
  return first;
}

/** Sends this process's requests to providers' hosts to a scope, from the caller and from all that it goes on to start. */
export function intercept(given: InterceptTarget): Interception {
  if (given.signal?.aborted) throw new TapeError("intercept: this scope has been closed");
  // A copy, so that two interceptions of one scope stop apart.
  const target = { ...given };
  if (active.size === 0) {
    undos = [...redirectFetch(redirect), ...redirectHttp(redirect), redirectHttp2(redirect)];
    syncBuiltinESMExports();
  }
  active.add(target);
  enter(target);
  const stop = (): void => {
    if (!active.delete(target) || active.size > 0) return;
    for (const undo of undos) undo();
    syncBuiltinESMExports();
  };
  target.signal?.addEventListener("abort", stop);
  return { stop, [Symbol.dispose]: stop };
}

// What becomes of one request, or one connection.

import { isRefused, providerOf, providersAt, REFUSAL_PATH } from "../../ingress/hosts.js";
import { TapeError } from "../../support/errors.js";
import { INTERCEPTED_HEADER, isListed, isLoopback } from "../../support/host-names.js";
import { isOwnTraffic } from "../../support/own-traffic.js";
import { currentCaller, type ScopeClaim, standingOf } from "./callers.js";
import type { Redirect } from "./redirect.js";
import { failRun, followParent } from "./workers.js";

/** Providers' hosts at which a request to some other path was let through, and needs its connection. */
const passedHosts = new WeakMap<ScopeClaim, Set<string>>();

function toServer({ url: root, token }: ScopeClaim, target: string): Redirect {
  return { url: new URL(target, root), headers: token ? { "x-tokentape-token": token } : {} };
}

function refusalOf(claim: ScopeClaim, url: URL): Redirect | undefined {
  if (isLoopback(url.hostname) || !isRefused(claim.rules(), url)) return undefined;
  return refusal(claim, url);
}

function refusal(claim: ScopeClaim, { host }: URL): Redirect {
  return toServer(claim, `${claim.url}/_tokentape${REFUSAL_PATH}?host=${encodeURIComponent(host)}`);
}

function forRequest(claim: ScopeClaim, url: URL): Redirect | undefined {
  const { hosts } = claim.rules();
  const found = providerOf(hosts, url);
  if (found) {
    const to = toServer(
      claim,
      `${claim.url}/${found.provider}${url.pathname.slice(found.path.length)}${url.search}`,
    );
    return { ...to, headers: { ...to.headers, [INTERCEPTED_HEADER]: "1" } };
  }
  const own = new URL(claim.url);
  // OpenAI's Realtime client makes wss of any base URL, and our port speaks no TLS.
  if (url.host === own.host)
    return url.protocol === own.protocol
      ? undefined
      : toServer(claim, own.origin + url.pathname + url.search);
  const refused = refusalOf(claim, url);
  if (!refused && providersAt(hosts, url).length > 0)
    passedHosts.set(claim, (passedHosts.get(claim) ?? new Set<string>()).add(url.host));
  return refused;
}

/** A request that we could answer never comes to connect, so one that does would reach the provider itself. */
function forConnection(claim: ScopeClaim, url: URL): Redirect | undefined {
  const { hosts, allowHosts } = claim.rules();
  const isOurs = url.host === new URL(claim.url).host;
  if (isOurs || isListed(allowHosts, url) || passedHosts.get(claim)?.has(url.host)) return undefined;
  return providersAt(hosts, url).length > 0 ? refusal(claim, url) : refusalOf(claim, url);
}

function lateError({ host }: URL, testName: string | undefined): TapeError {
  const origin = testName ? `the test "${testName}", which has ended` : "a test whose scope has closed";
  return new TapeError(
    `A request to ${host} was refused: it comes from ${origin}. Await or cancel that work in its test. If tests share a queue or a worker, give each test's client its tape.baseURL().`,
  );
}

function decide(url: URL, choose: typeof forRequest): Redirect | undefined {
  if (isOwnTraffic()) return undefined;
  followParent();
  const caller = currentCaller();
  const { candidates, bar } = standingOf(caller);
  const choices = candidates.map((claim) => choose(claim, url));
  if (choices.every((choice) => !choice)) return undefined;
  if (!bar && choices.every((choice) => choice?.url.href === choices[0]?.url.href)) return choices[0];
  const test = caller.test ?? caller.claim?.test;
  const scopes = candidates.length > 1 ? `${candidates.length} scopes are` : "another test is";
  const error =
    bar === "late"
      ? lateError(url, test?.name)
      : new TapeError(
          `intercept: ${scopes} intercepting, and this request to ${url.host} comes from none of their tests. Call intercept() in the test itself, before the code that makes the request.`,
        );
  // There is no verdict to put it in, and the app may swallow it.
  if (!test?.mayLinger) failRun(error);
  throw error;
}

/** Where a request goes instead. Throws if it must be refused and is no scope's. */
export function routeRequest(url: URL): Redirect | undefined {
  return decide(url, forRequest);
}

/** Where to report a connection that must be refused. Throws as `routeRequest` does. */
export function routeConnection(url: URL): Redirect | undefined {
  return decide(url, forConnection);
}

import type { IncomingHttpHeaders } from "node:http";
import { turnsSentTo } from "../cassettes/paths.js";
import { targetOf } from "../cassettes/request.js";
import type { CassetteStore } from "../cassettes/store.js";
import type { Turn } from "../cassettes/turn.js";
import { withHeadersInQuery } from "../providers/asking-headers.js";
import type { Profile } from "../providers/profile.js";
import { rerouteStray } from "../providers/strays.js";
import type { Scope } from "../scopes/scope.js";
import type { Route } from "./route.js";

const VERSION = /^\/v\d\w*(?=\/)/;
const ANY_VERSION = "/{version}";

/**
 * Clients differ on whether a base URL holds the API's version: Anthropic's SDK adds `/v1`, and Vercel's
 * expects it to be there. Where ours has none, a target that lacks it gets it.
 */
function withVersion(target: string, { basePath, routes }: Profile): string {
  if (basePath || VERSION.test(target)) return target;
  const first = `${/^\/[^/?]*/.exec(target)?.[0]}/`;
  const paths = Object.keys(routes);
  const route = paths.find((path) =>
    `${path}/`.replace(VERSION, "").replace(ANY_VERSION, "").startsWith(first),
  );
  // A route that takes any version gets one that the profile names elsewhere.
  const named = route?.startsWith(ANY_VERSION) ? paths.find((path) => VERSION.test(path)) : route;
  return (VERSION.exec(named ?? "")?.[0] ?? "") + target;
}

function rewritten(route: Route, headers: IncomingHttpHeaders, scope: Scope): Route {
  const isByBaseUrl = !route.isBare && route.proxiedBase === undefined;
  const { provider, target: rerouted } = isByBaseUrl ? rerouteStray(route.provider, route.target) : route;
  const profile = scope.profile(provider);
  const target = withHeadersInQuery(profile, { target: withVersion(rerouted, profile), headers });
  return provider === route.provider && target === route.target ? route : { ...route, provider, target };
}

/** Where a client meant to go. A request stays as it was sent where a cassette was recorded that way. */
export function meantRoute(
  sent: Route,
  headers: IncomingHttpHeaders,
  scope: Scope,
  store: CassetteStore | undefined,
): Route | Promise<Route> {
  const meant = rewritten(sent, headers, scope);
  if (meant === sent || !store) return meant;
  const wasRewritable = ({ request }: Turn): boolean => {
    const recorded = { ...sent, target: targetOf(request) };
    return rewritten(recorded, headers, scope) !== recorded;
  };
  const path = sent.target.split("?")[0] as string;
  return turnsSentTo(store, sent.provider, path).then((turns) => (turns.some(wasRewritable) ? sent : meant));
}

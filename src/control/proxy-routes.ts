import { Router } from "express";
import type { FixedHosts } from "../ingress/fixed-hosts.js";
import { REFUSAL_PATH } from "../ingress/hosts.js";
import type { Scope } from "../scopes/scope.js";
import type { ScopeOf } from "./context.js";
import { serverUrlOf } from "./scope-routes.js";

/** How a client sends a scope's traffic through the proxy. */
export interface ProxyDescription {
  /** With the scope as its user name. */
  readonly url: string;
  /** The run's authority, as PEM. */
  readonly certificate: string;
  /** The proxy and trust variables. The files that they name are on the server's machine. */
  readonly variables: Record<string, string>;
}

export interface ProxyContext {
  readonly fixedHosts: FixedHosts;
  /** `url` is the server's, as the caller reaches it. There is none unless the server is a proxy. */
  readonly proxyOf: (scope: Scope, url: string) => ProxyDescription | undefined;
}

/** What a client needs in order to bring an app with fixed hosts to a scope. */
export function proxyRoutes({ fixedHosts, proxyOf }: ProxyContext, scopeOf: ScopeOf): Router {
  const routes = Router();
  routes.get("/proxy", (request, response) => {
    const scope = scopeOf(request);
    response.json({ ...fixedHosts.rulesFor(scope), proxy: proxyOf(scope, serverUrlOf(request)) ?? null });
  });
  routes.all(REFUSAL_PATH, (request) => {
    throw fixedHosts.refuse(scopeOf(request), String(request.query.host));
  });
  return routes;
}

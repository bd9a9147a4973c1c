import { Router } from "express";
import { REFUSAL_PATH } from "../ingress/hosts.js";
import type { ControlledServer, ScopeOf } from "./context.js";
import { serverUrlOf } from "./scope-routes.js";

/** What a client needs in order to bring an app with fixed hosts to a scope. */
export function proxyRoutes({ fixedHosts, proxyOf }: ControlledServer, scopeOf: ScopeOf): Router {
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

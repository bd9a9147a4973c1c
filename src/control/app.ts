import type { IncomingMessage } from "node:http";
import express, { type NextFunction, type Request, type Response } from "express";
import { messageOf, Refusal, TapeError } from "../core/errors.js";
import type { ControlHandler } from "../ingress/router.js";
import type { ControlledServer, ScopeOf } from "./context.js";
import { pageRoutes } from "./inspect/page.js";
import { inspectRoutes } from "./inspect/routes.js";
import { logRoutes } from "./log-routes.js";
import { renderMetrics } from "./metrics.js";
import { openApiDocument } from "./openapi.js";
import { proxyRoutes } from "./proxy-routes.js";
import { ruleRoutes } from "./rule-routes.js";
import { scopeRoutes } from "./scope-routes.js";
import { sweepRoutes } from "./sweep-routes.js";

function statusOf(error: unknown): number {
  if (error instanceof TapeError) return 400;
  const { status } = error as { status?: unknown };
  return typeof status === "number" ? status : 500;
}

/** The control API. Loaded on first use, since Express is slow to load. */
export function createControl(server: ControlledServer): ControlHandler {
  const { services } = server;
  const scopeNames = new WeakMap<IncomingMessage, string>();
  const nameOf = (request: Request): string => scopeNames.get(request) ?? "";
  const scopeOf: ScopeOf = (request) => services.scopes.named(nameOf(request));

  const app = express().disable("x-powered-by").disable("etag");
  app.use((_request, response, next) => {
    response.set({ "cache-control": "no-store", "x-content-type-options": "nosniff" });
    next();
  });
  app.post("/reset", (request, _response, next) => {
    services.scopes.revive(nameOf(request));
    next();
  });
  app.get("/metrics", async (_request, response) => {
    const { contentType, text } = await renderMetrics(services);
    response.type(contentType).send(text);
  });
  app.get("/openapi.json", (_request, response) => {
    response.json(openApiDocument());
  });
  const context = { ...server, scopeOf };
  app.use(
    ruleRoutes(context),
    scopeRoutes(context),
    logRoutes(context),
    sweepRoutes(context),
    proxyRoutes(server, scopeOf),
    inspectRoutes(services, scopeOf),
    pageRoutes(),
  );
  app.use(({ method, path }) => {
    throw new Refusal(404, `The control API has no ${method} ${path}; openapi.json lists what it has.`);
  });
  app.use((error: unknown, _request: Request, response: Response, _next: NextFunction) => {
    const field = error instanceof TapeError && error.field ? services.redactor.text(error.field) : undefined;
    response
      .status(statusOf(error))
      .json({ error: { message: services.redactor.text(messageOf(error)), field } });
  });

  return ({ scope, target }, request, response) => {
    if (!target.startsWith("/")) {
      // The page's own links are relative, and need the slash.
      response.writeHead(308, { location: "_tokentape/" }).end();
      return;
    }
    scopeNames.set(request, scope);
    Object.assign(request, {
      originalUrl: (request as Partial<Request>).originalUrl ?? request.url,
      url: target,
    });
    app(request, response);
  };
}

import type { IncomingMessage } from "node:http";
import express, { type NextFunction, type Request, type Response } from "express";
import { REFUSAL_PATH } from "../ingress/hosts.js";
import { scopePath } from "../ingress/route.js";
import type { ControlHandler } from "../ingress/router.js";
import { Inspection } from "../inspection/inspection.js";
import type { Scope } from "../scopes/scope.js";
import { messageOf, Refusal, TapeError } from "../support/errors.js";
import { validate } from "../support/validate.js";
import { type ControlledServer, jsonBody } from "./context.js";
import { type ControlRoute, methodAndPath } from "./control-route.js";
import { pageRoutes } from "./page.js";
import { CONTROL_ROUTES } from "./routes.js";

function statusOf(error: unknown): number {
  if (error instanceof TapeError) return 400;
  const { status } = error as { status?: unknown };
  return typeof status === "number" ? status : 500;
}

function serverUrlOf({ headers, originalUrl }: Request): string {
  const mount = /^(.*?)(?:\/s\/[^/]+)?\/_tokentape\//.exec(originalUrl)?.[1] ?? "";
  return `http://${headers.host}${mount}`;
}

async function bodyFor(route: ControlRoute, request: Request): Promise<unknown> {
  if (!route.body) return undefined;
  const body = await jsonBody(request);
  return route.checksBody ? body : validate(route.body(), body, route.subject ?? "body");
}

/** The control API. Loaded on first use, since Express is slow to load. */
export function createControl(server: ControlledServer): ControlHandler {
  const { scopes, redactor } = server.services;
  const inspection = new Inspection(server.services);
  const scopeNames = new WeakMap<IncomingMessage, string>();
  const nameOf = (request: Request): string => scopeNames.get(request) ?? "";

  const app = express().disable("x-powered-by").disable("etag");
  app.use((_request, response, next) => {
    response.set({ "cache-control": "no-store", "x-content-type-options": "nosniff" });
    next();
  });
  for (const route of CONTROL_ROUTES) {
    const [method, path] = methodAndPath(route);
    app[method](path.replace(/\{(\w+)\}/g, ":$1"), async (request, response) => {
      const result = await route.handle({
        ...server,
        inspection,
        scopeName: nameOf(request),
        get scope(): Scope {
          return scopes.named(nameOf(request));
        },
        serverUrl: serverUrlOf(request),
        scopeUrl: serverUrlOf(request) + scopePath(nameOf(request)),
        params: request.params,
        query: route.query && validate(route.query(), request.query, "query"),
        body: await bodyFor(route, request),
        response,
      });
      if (result === undefined) response.status(204).end();
      else if (route.result === "text/plain") response.send(result);
      else response.status(route.creates ? 201 : 200).json(result);
    });
  }
  app.all(REFUSAL_PATH, (request) => {
    throw server.fixedHosts.refuse(scopes.named(nameOf(request)), String(request.query.host));
  });
  app.use(pageRoutes());
  app.use(({ method, path }) => {
    throw new Refusal(404, `The control API has no ${method} ${path}; openapi.json lists what it has.`);
  });
  app.use((error: unknown, _request: Request, response: Response, _next: NextFunction) => {
    const field = error instanceof TapeError && error.field ? redactor.text(error.field) : undefined;
    response.status(statusOf(error)).json({ error: { message: redactor.text(messageOf(error)), field } });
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

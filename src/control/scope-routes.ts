import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Request, Router } from "express";
import * as z from "zod";
import { folderName } from "../cassettes/names.js";
import { Refusal } from "../core/errors.js";
import { lazy } from "../core/lazy.js";
import { validate } from "../core/validate.js";
import { providerNames } from "../exchange/services.js";
import { scopePath } from "../ingress/route.js";
import { basePathOf, formatsOf } from "../providers/index.js";
import type { Scope } from "../scopes/scope.js";
import { scopeSettingsSchema } from "../scopes/settings.js";
import { settle, type Verdict, verdictOf } from "../scopes/verdict.js";
import { type ControlContext, jsonBody, shown } from "./context.js";
import type { ScopeDescription } from "./scope-description.js";

export const newScopeSchema = lazy(() =>
  scopeSettingsSchema().extend({
    name: z
      .string()
      .optional()
      .describe("Its name in URLs, and by default its folder. Left out, one is made up."),
    test: z
      .array(z.string())
      .min(1)
      .optional()
      .describe("A test's file and title, as steps of a path. Its cassette folder is named after them."),
    formerly: z
      .array(z.string())
      .min(1)
      .optional()
      .describe("Other steps for that test. They name the folder if only that one holds cassettes."),
  }),
);

export const closeQuerySchema = lazy(() =>
  z.object({
    passed: z
      .stringbool()
      .optional()
      .describe(
        "Whether the scope's test passed. Only then are its cassettes updated, or cleared of old takes.",
      ),
  }),
);

function testFolder(test: string[], formerly: string[] | undefined, root: string | undefined): string {
  const folderOf = (steps: string[]): string => steps.map(folderName).join("/");
  if (!formerly || !root) return folderOf(test);
  // Subfolders do not count: a module's folder may have the name of one of its tests.
  const holdsCassettes = (steps: string[]): boolean => {
    const path = join(root, folderOf(steps));
    const isFolder = existsSync(path) && statSync(path).isDirectory();
    return isFolder && readdirSync(path).some((name) => name.endsWith(".json"));
  };
  return folderOf(holdsCassettes(formerly) && !holdsCassettes(test) ? formerly : test);
}

/** Where the caller reaches the server, also through a port mapping or an app that has mounted it. */
export function serverUrlOf({ headers, originalUrl }: Request): string {
  const mount = /^(.*?)(?:\/s\/[^/]+)?\/_tokentape\//.exec(originalUrl)?.[1] ?? "";
  return `http://${headers.host}${mount}`;
}

export function describeScope(
  scope: Scope,
  request: Request,
  { services, environmentOf, fixedHosts }: ControlContext,
): ScopeDescription {
  const serverUrl = serverUrlOf(request);
  const url = serverUrl + scopePath(scope.name);
  const baseURLs = providerNames(services).map((name) => {
    const profile = scope.profile(name);
    const byFormat = formatsOf(profile).map((format) => [format, url + basePathOf(profile, format)]);
    return [name, { default: url + basePathOf(profile), ...Object.fromEntries(byFormat) }];
  });
  return {
    name: scope.name,
    url,
    baseURLs: Object.fromEntries(baseURLs),
    hostRules: fixedHosts.rulesFor(scope),
    env: environmentOf(scope, serverUrl),
  };
}

/** A scope's life: opening, settings, verdict and closing. */
export function scopeRoutes(context: ControlContext): Router {
  const { services, scopeOf } = context;
  const { scopes, redactor } = services;
  const judge = (scope: Scope): Verdict => verdictOf(scope, (text) => redactor.text(text));
  const showSettings = (scope: Scope): unknown => {
    const limits = providerNames(services).flatMap((name) => {
      const { rateLimit } = scope.profile(name);
      return rateLimit ? [[name, { rateLimit }]] : [];
    });
    return shown({ ...scope.settings, providers: Object.fromEntries(limits) }, services);
  };
  const routes = Router();

  routes.get("/scope", (request, response) => {
    response.json(describeScope(scopeOf(request), request, context));
  });
  routes.post("/scopes", async (request, response) => {
    const { name, test, formerly, ...settings } = validate(
      newScopeSchema(),
      await jsonBody(request),
      "scope",
    );
    const folder = test && { folder: testFolder(test, formerly, services.cassettes?.store.root) };
    response
      .status(201)
      .json(describeScope(scopes.lend(scopeOf(request), { ...folder, ...settings }, name), request, context));
  });
  routes.get("/settings", (request, response) => {
    response.json(showSettings(scopeOf(request)));
  });
  routes.patch("/settings", async (request, response) => {
    const change = validate(scopeSettingsSchema(), await jsonBody(request), "settings");
    const scope = scopeOf(request);
    scope.configure(change);
    response.json(showSettings(scope));
  });
  routes.get("/verdict", async (request, response) => {
    const scope = scopeOf(request);
    await settle(scope);
    response.json(judge(scope));
  });
  routes.post("/reset", async (request, response) => {
    await scopeOf(request).reset();
    response.status(204).end();
  });
  routes.delete("/scope", async (request, response) => {
    const scope = scopeOf(request);
    if (scope === scopes.root) throw new Refusal(400, "Only a scope below /s/ can be closed.");
    const { passed } = validate(closeQuerySchema(), request.query, "query");
    await services.sharedWindows?.clear(scope.name);
    await scopes.finish(scope, passed);
    response.json(judge(scope));
  });
  return routes;
}

import { type Request, Router } from "express";
import { describeSyntaxError } from "../cassettes/file.js";
import { Refusal } from "../core/errors.js";
import { decodeText, parseJson } from "../core/json-text.js";
import { validate } from "../core/validate.js";
import type { Services } from "../exchange/services.js";
import { readBody } from "../ingress/body.js";
import { parseRule, ruleSchema } from "../scopes/rule.js";
import type { ListedRule } from "../scopes/rulebook.js";
import { scopeSettingsSchema } from "../scopes/settings.js";
import type { ScopeOf } from "./app.js";
import { renderMetrics } from "./metrics.js";
import { openApiDocument } from "./openapi.js";

/** Read as provider requests are, with the same limits, whatever content type curl gave it. */
async function jsonBody(request: Request): Promise<unknown> {
  const body = await new Promise<Buffer | Refusal>((resolve) => readBody(request, resolve));
  if (body instanceof Refusal) throw body;
  const text = decodeText(body);
  try {
    return parseJson(text).value;
  } catch (error) {
    throw new Refusal(400, `The body is not valid JSON: ${describeSyntaxError(error, text)}.`);
  }
}

export function controlRoutes(services: Services, scopeOf: ScopeOf): Router {
  const { scopes, redactor } = services;
  const describeRule = ({ id, rule, uses }: ListedRule): unknown => {
    const showCode = (_key: string, value: unknown): unknown =>
      value instanceof RegExp ? String(value) : typeof value === "function" ? "(a function)" : value;
    return redactor.value(JSON.parse(JSON.stringify({ id, ...rule, uses }, showCode)));
  };
  const routes = Router();

  routes.get("/rules", (request, response) => {
    const { reach } = validate(ruleSchema().pick({ reach: true }).loose(), request.query, "query");
    const listed = scopeOf(request).rules.own.filter(
      ({ rule }) => !reach || (rule.reach ?? "each") === reach,
    );
    response.json(listed.map(describeRule));
  });
  routes.post("/rules", async (request, response) => {
    const body = await jsonBody(request);
    const { rules } = scopeOf(request);
    // All are checked before any is added.
    const parsed = Array.isArray(body)
      ? body.map((rule, index) => parseRule(rule, `rules[${index}]`))
      : undefined;
    const added = (parsed ?? [parseRule(body, "rule")]).map((rule) => describeRule(rules.add(rule)));
    response.status(201).json(parsed ? added : added[0]);
  });
  routes.delete("/rules", (request, response) => {
    scopeOf(request).rules.remove();
    response.status(204).end();
  });
  routes.delete("/rules/:id", (request, response) => {
    if (!scopeOf(request).rules.remove(Number(request.params.id)))
      throw new Refusal(404, "There is no such rule.");
    response.status(204).end();
  });
  routes.get("/settings", (request, response) => {
    response.json(scopeOf(request).settings);
  });
  routes.patch("/settings", async (request, response) => {
    const change = validate(scopeSettingsSchema(), await jsonBody(request), "settings");
    const scope = scopeOf(request);
    scope.configure(change);
    response.json(scope.settings);
  });
  routes.get("/requests", (request, response) => {
    response.json([...scopeOf(request).entries]);
  });
  routes.post("/reset", (request, response) => {
    scopeOf(request).reset();
    response.status(204).end();
  });
  routes.delete("/scope", (request, response) => {
    const scope = scopeOf(request);
    if (scope === scopes.root) throw new Refusal(400, "Only a scope below /s/ can be closed.");
    scopes.close(scope);
    response.status(204).end();
  });
  routes.get("/metrics", async (_request, response) => {
    const { contentType, text } = await renderMetrics(services);
    response.type(contentType).send(text);
  });
  routes.get("/openapi.json", (_request, response) => {
    response.json(openApiDocument());
  });
  return routes;
}

import { Router } from "express";
import * as z from "zod";
import { Refusal } from "../core/errors.js";
import { lazy } from "../core/lazy.js";
import { validate } from "../core/validate.js";
import type { QueuedFault } from "../scopes/fault-queue.js";
import { parseRule, ruleSchema } from "../scopes/rule.js";
import type { ListedRule } from "../scopes/rulebook.js";
import { type ControlContext, jsonBody, shown } from "./context.js";

export const failSchema = lazy(() =>
  z.strictObject({
    fault: z
      .unknown()
      .refine((fault) => fault !== undefined, "is required")
      .describe("A fault, its type, or an array of them for one request."),
    when: z.unknown().optional().describe("A rule's conditions, and also nth or fingerprint."),
    reach: z
      .enum(["own", "any"])
      .optional()
      .describe("With any, a request of a scope below can take it too."),
  }),
);

/** Rules, and queued faults. */
export function ruleRoutes({ services, scopeOf }: ControlContext): Router {
  const showRule = ({ id, rule, uses }: ListedRule): unknown => shown({ id, ...rule, uses }, services);
  const showQueued = ({ target: _, ...queued }: QueuedFault): unknown => shown(queued, services);
  const routes = Router();

  routes.get("/rules", (request, response) => {
    const { reach } = validate(ruleSchema().pick({ reach: true }).loose(), request.query, "query");
    const listed = scopeOf(request).rules.own.filter(
      ({ rule }) => !reach || (rule.reach ?? "each") === reach,
    );
    response.json(listed.map(showRule));
  });
  routes.post("/rules", async (request, response) => {
    const body = await jsonBody(request);
    const isList = Array.isArray(body);
    const rules = (isList ? body : [body]).map((rule, index) => {
      const subject = isList ? `rules[${index}]` : "rule";
      return [parseRule(rule, subject), subject] as const;
    });
    const added = scopeOf(request).addRules(rules).map(showRule);
    response.status(201).json(isList ? added : added[0]);
  });

  routes.get("/faults", (request, response) => {
    const { faults, rules } = scopeOf(request);
    const hasFaults = ({ rule }: ListedRule): boolean => Boolean(rule.faults?.length);
    response.json({
      queued: faults.all.map(showQueued),
      rules: rules.own.filter(hasFaults).map(showRule),
      inheritedRules: rules.inherited.filter(hasFaults).map(showRule),
    });
  });
  routes.post("/faults", async (request, response) => {
    const { fault, when, reach } = validate(failSchema(), await jsonBody(request), "fail");
    response
      .status(201)
      .json(showQueued(scopeOf(request).faults.add(fault, when ?? undefined, "fail", reach)));
  });

  for (const kind of ["rules", "faults"] as const) {
    routes.delete(`/${kind}{/:id}`, (request, response) => {
      const { id } = request.params;
      const wasThere = scopeOf(request)[kind].remove(id === undefined ? id : Number(id));
      if (id !== undefined && !wasThere) throw new Refusal(404, `There is no such ${kind.slice(0, -1)}.`);
      response.status(204).end();
    });
  }
  return routes;
}

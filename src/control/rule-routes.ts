import * as z from "zod";
import type { Services } from "../exchange/services.js";
import { faultSchema } from "../faults/index.js";
import type { QueuedFault } from "../scopes/fault-queue.js";
import { parseRule, ruleSchema } from "../scopes/rule.js";
import type { ListedRule } from "../scopes/rulebook.js";
import { Refusal } from "../support/errors.js";
import { lazy } from "../support/lazy.js";
import { shown } from "./context.js";
import { type ControlRoute, route } from "./control-route.js";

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

export const listedRuleSchema = lazy(() =>
  z.looseObject({
    id: z.int(),
    uses: z.int(),
    usesLeft: z.int().optional().describe("In this scope, if the rule is counted."),
  }),
);
export const queuedFaultSchema = lazy(() =>
  z.looseObject({
    id: z.int(),
    faults: z.array(faultSchema()),
    isInherited: z.boolean().optional().describe("Set if a scope above queued it."),
  }),
);

function showRules(rules: readonly ListedRule[], services: Services): unknown[] {
  return rules.map(({ id, rule, uses }) => shown({ id, ...rule, uses }, services));
}

function showQueued({ target: _, ...queued }: QueuedFault, services: Services, isInherited?: true): unknown {
  return shown({ ...queued, isInherited }, services);
}

function removalRoutes(kind: "rules" | "faults", one: string): ControlRoute[] {
  return [
    route({
      at: `DELETE /${kind}`,
      summary: `Remove each ${one} of this scope.`,
      handle: ({ scope }) => void scope[kind].remove(undefined),
    }),
    route({
      at: `DELETE /${kind}/{id}`,
      summary: `Remove one ${one}.`,
      handle({ scope, params }) {
        if (!scope[kind].remove(Number(params.id))) throw new Refusal(404, `There is no such ${one}.`);
      },
    }),
  ];
}

/** Rules, and queued faults. */
export const RULE_ROUTES = [
  route({
    at: "GET /rules",
    summary: "This scope's own rules, or those of one reach.",
    query: () => ruleSchema().pick({ reach: true }).loose(),
    result: () => z.array(listedRuleSchema()),
    handle({ scope, services, query: { reach } }) {
      const listed = scope.rules.own.filter(({ rule }) => !reach || (rule.reach ?? "each") === reach);
      return showRules(listed, services);
    },
  }),
  route({
    at: "POST /rules",
    summary: "Add a rule, or several.",
    body: () => ruleSchema().or(z.array(ruleSchema())),
    checksBody: true,
    result: () => listedRuleSchema().or(z.array(listedRuleSchema())),
    creates: true,
    handle({ scope, services, body }) {
      const isList = Array.isArray(body);
      const rules = (isList ? body : [body]).map((rule, index) => {
        const subject = isList ? `rules[${index}]` : "rule";
        return [parseRule(rule, subject), subject] as const;
      });
      const added = showRules(scope.addRules(rules), services);
      return isList ? added : added[0];
    },
  }),
  ...removalRoutes("rules", "rule"),
  route({
    at: "GET /faults",
    summary: "All that will strike this scope.",
    result: () =>
      z.object({
        queued: z.array(queuedFaultSchema()),
        rules: z.array(listedRuleSchema()),
        inheritedRules: z.array(listedRuleSchema()),
      }),
    handle({ scope: { faults, rules }, services }) {
      const pending = (listed: readonly ListedRule[]): unknown[] =>
        listed.flatMap((one) => {
          const { id, rule, uses } = one;
          const usesLeft = rules.usesLeft(one);
          return rule.faults?.length && usesLeft !== 0
            ? shown({ id, ...rule, uses, usesLeft }, services)
            : [];
        });
      const own = new Set(faults.own);
      return {
        queued: faults.all.map((one) => showQueued(one, services, own.has(one) ? undefined : true)),
        rules: pending(rules.own),
        inheritedRules: pending(rules.inherited),
      };
    },
  }),
  route({
    at: "POST /faults",
    summary: "Queue faults for one request.",
    body: failSchema,
    subject: "fail",
    result: queuedFaultSchema,
    creates: true,
    handle: ({ scope, services, body: { fault, when, reach } }) =>
      showQueued(scope.faults.add(fault, when ?? undefined, "fail", reach), services),
  }),
  ...removalRoutes("faults", "fault"),
];

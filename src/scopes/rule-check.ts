import { ENDPOINTS } from "../protocols/index.js";
import type { Action } from "../protocols/protocol.js";
import { formatsOf } from "../providers/index.js";
import type { Profile } from "../providers/profile.js";
import { TapeError } from "../support/errors.js";
import { type CheckedConditions, contains, type Text } from "./conditions.js";
import type { Rule } from "./rule.js";

interface Route {
  readonly template: string;
  readonly action: Action;
}

function routesOf({ routes }: Profile): Route[] {
  return Object.entries(routes).flatMap(([route, endpoint]) =>
    ENDPOINTS[endpoint].map((action) => ({ template: route + (action.suffix ?? ""), action })),
  );
}

/** Whether a text could be the start of a path of this template. */
function begins(template: string, path: string): boolean {
  const steps = template.split("/");
  return path.split("/").every((step, index) => {
    const own = steps[index] ?? "";
    // The path begins with a version, which no other parameter stands for.
    return (index === 1 ? own === "{version}" : own.includes("{")) || own.startsWith(step);
  });
}

/** True only where it is certain, since a generic provider may generate at any path. */
function neverGenerates(path: Text, profiles: readonly Profile[]): boolean {
  const routes = profiles.flatMap(routesOf);
  const generating = routes.filter(({ action }) => action.codec);
  const templates = [
    ...generating.map(({ template }) => template),
    ...profiles.flatMap((one) => one.continuous?.path ?? []),
  ];
  if (routes.length === 0 || templates.some((template) => contains(template, path))) return false;
  if (typeof path !== "string") return routes.some(({ template }) => contains(template, path));
  if (generating.some(({ action }) => action.usualPath?.test(path))) return false;
  if (profiles.some(({ continuous }) => continuous && path.startsWith(continuous.path))) return false;
  if (/^\/v\d/.test(path)) return !templates.some((template) => begins(template, path));
  return routes.some(({ template }) => template.includes(path));
}

function objection(when: CheckedConditions, rule: Rule, profiles: readonly Profile[]): string | undefined {
  const { provider, format, method = "POST", path } = when;
  if (format && !rule.faults && !profiles.some((profile) => formatsOf(profile).includes(format))) {
    return `when.format: ${provider} has no ${format} endpoint`;
  }
  const replies = rule.script ?? (rule.reply ? [rule.reply] : []);
  if (!replies.some((reply) => typeof reply === "object" && !("http" in reply))) return undefined;
  const advice =
    "generates no text, so only a reply of the form { http: { status, headers, body } } can answer it";
  if (method !== "POST") return `when.method: a ${method} request ${advice}`;
  return path !== undefined && neverGenerates(path, profiles) ? `when.path: ${path} ${advice}` : undefined;
}

/** Refuses a rule that no request could ever use. `profiles` are those that it could apply to. */
export function checkRule(rule: Rule, profiles: () => readonly Profile[], subject: string): void {
  const { when } = rule;
  if (typeof when !== "object" || (when.format ?? when.method ?? when.path) === undefined) return;
  const reason = objection(when, rule, profiles());
  if (reason) throw new TapeError(`${subject}: ${reason}`);
}

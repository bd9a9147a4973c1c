import * as z from "zod";
import { isObject } from "../core/json.js";
import { lazy } from "../core/lazy.js";
import { validate } from "../core/validate.js";
import type { LogEntry } from "../log/log-entry.js";
import type { Call } from "../sources/call.js";
import { type Conditions, parseRule, type Rule, ruleMatches, type When } from "./rule.js";
import type { Scope } from "./scope.js";

const FINGERPRINT_LENGTH = 8;

/** A rule's conditions, and two more that single out one request. */
export interface Aim extends Conditions {
  /** Which of the matching requests, counted from 1. */
  readonly nth?: number;
  /** Stands for the request's whole content. A sweep prints it where nothing else tells requests apart. */
  readonly fingerprint?: string;
}

const aimSchema = lazy(() =>
  z.looseObject({
    nth: z.int().positive().optional(),
    fingerprint: z.string().length(FINGERPRINT_LENGTH).optional(),
  }),
);

/** It leaves out what matching is told to ignore or mask. */
export function fingerprintOf({ content }: Call): string {
  return content.shape.identity.slice(0, FINGERPRINT_LENGTH);
}

/** A rule, still without faults, for the one request of `scope` that is aimed at. */
export function aimedRule(scope: Scope, aim: When | Aim | undefined, subject: string): Rule {
  const once = (when: unknown): Rule => parseRule({ when, times: 1, reach: "own" }, subject);
  const isCounted = isObject(aim) && ("nth" in aim || "fingerprint" in aim);
  if (!isCounted) return { ...once(aim), isQueued: true };

  const { nth = 1, fingerprint, ...conditions } = validate(aimSchema(), aim, subject);
  const rule = once(conditions);
  let seen = 0;
  let target: Call["headers"] | undefined;
  // A rule may be asked twice about one request, so requests are counted as they arrive.
  const count = ({ call }: LogEntry): void => {
    if ((fingerprint && fingerprint !== fingerprintOf(call)) || !ruleMatches(rule, call)) return;
    if (++seen < nth) return;
    target = call.headers;
    scope.listeners.delete(count);
  };
  scope.listeners.add(count);
  return { ...rule, when: ({ headers }) => headers === target };
}

import type * as z from "zod";
import { Refusal } from "../../support/errors.js";

/** The first thing that is wrong with a request's shape. */
export interface ShapeProblem {
  /** The field's path, as `messages[0].role`. */
  readonly field: string;
  readonly issue: z.core.$ZodIssue;
  /** The steps of that path, each with the value that it leads to. */
  readonly steps: readonly { readonly key: string; readonly value: unknown }[];
}

const QUOTED_CHARS = 100;
/** JSON does not tell a decimal from an integer, but OpenAI's messages do. */
const DECIMAL_FIELDS = /(?:temperature|top_p|_penalty)$/;

/** `'a', 'b', and 'c'`. */
export function quotedList(values: readonly unknown[], conjunction: string): string {
  const quoted = values.map((value) => `'${value}'`);
  if (quoted.length < 3) return quoted.join(` ${conjunction} `);
  return `${quoted.slice(0, -1).join(", ")}${conjunction === "and" ? "," : ""} ${conjunction} ${quoted.at(-1)}`;
}

export function quotable(value: unknown): string {
  return (typeof value === "string" ? value : (JSON.stringify(value) ?? "")).slice(0, QUOTED_CHARS);
}

/** The values that would have been right, if the issue is with a choice among some. */
export function choicesOf(issue: z.core.$ZodIssue): readonly unknown[] | undefined {
  if (issue.code === "invalid_value") return issue.values;
  if (issue.code !== "invalid_union") return undefined;
  return (issue as { options?: unknown[] }).options ?? issue.errors.flat().map(choicesOf).find(Boolean);
}

function kindOf(value: unknown): string {
  if (value === null) return "null";
  if (typeof value === "number") return Number.isInteger(value) ? "an integer" : "a decimal number";
  return withArticle(Array.isArray(value) ? "array" : typeof value);
}

function withArticle(noun: string): string {
  return `${/^[aeiou]/.test(noun) ? "an" : "a"} ${noun}`;
}

function boundWording(
  issue: z.core.$ZodIssueTooSmall | z.core.$ZodIssueTooBig,
  value: unknown,
  number: string,
): [string, string] {
  const [side, end, sign, bound] =
    issue.code === "too_small"
      ? ["below", "min", ">=", issue.minimum]
      : ["above", "max", "<=", issue.maximum];
  if (typeof value === "number") {
    const message = `${number} ${side} ${end}imum value. Expected a value ${sign} ${bound}, but got ${value} instead.`;
    return [message, `${number}_${side}_${end}_value`];
  }
  const { length } = value as string | unknown[];
  const kind = Array.isArray(value) ? "array" : "string";
  const expected = `Expected ${withArticle(kind)} with ${end}imum length ${bound}, but got`;
  if (length === 0) return [`empty ${kind}. ${expected} an empty ${kind} instead.`, `empty_${kind}`];
  const fault = `${kind} too ${end === "max" ? "long" : "short"}`;
  return [
    `${fault}. ${expected} ${withArticle(kind)} with length ${length} instead.`,
    `${kind}_${side}_${end}_length`,
  ];
}

function wording({ field, issue, steps }: ShapeProblem): [message: string, code: string] {
  const value = steps.at(-1)?.value;
  const number = DECIMAL_FIELDS.test(field) ? "decimal" : "integer";
  if (value === undefined) return [`Missing required parameter: '${field}'.`, "missing_required_parameter"];
  const choices = choicesOf(issue);
  if (choices) {
    return [
      `Invalid value: '${quotable(value)}'. Supported values are: ${quotedList(choices, "and")}.`,
      "invalid_value",
    ];
  }
  if (issue.code === "too_small" || issue.code === "too_big") {
    const [message, code] = boundWording(issue, value, number);
    return [`Invalid '${field}': ${message}`, code];
  }
  if (issue.code === "invalid_format") {
    const expected = `Expected a string that matches the pattern '${issue.pattern?.slice(1, -1)}'.`;
    return [`Invalid '${field}': string does not match pattern. ${expected}`, "invalid_value"];
  }
  if (issue.code === "invalid_type" || issue.code === "invalid_union") {
    const expected =
      issue.code === "invalid_type"
        ? `expected ${withArticle(issue.expected.replace(/^(?:int|number)$/, number).replace("record", "object"))}`
        : issue.message;
    return [`Invalid type for '${field}': ${expected}, but got ${kindOf(value)} instead.`, "invalid_type"];
  }
  return [`Invalid '${field}': ${issue.message}.`, "invalid_value"];
}

/** A problem as OpenAI's API words it. */
export function openaiRefusal(problem: ShapeProblem): Refusal {
  const [message, code] = wording(problem);
  return new Refusal(400, message, { param: problem.field, code });
}

import { Refusal } from "../../../support/errors.js";
import { asObject } from "../../common/lenient.js";
import { choicesOf, quotable, quotedList, type ShapeProblem } from "../../common/shape-wording.js";

/** The fields that hold one of several kinds of object. A path names the kind after them. */
const UNIONS = new Set(["content", "tools", "thinking", "tool_choice", "source", "cache_control"]);
const TYPE_NAMES: Record<string, string> = {
  int: "integer",
  array: "list",
  object: "dictionary",
  record: "dictionary",
};

/** `messages.1.content.0.thinking.signature`. */
function pathOf(steps: ShapeProblem["steps"]): string {
  return steps
    .flatMap(({ key, value }, index) => {
      const field = /^\d+$/.test(key) ? steps[index - 1]?.key : key;
      const next = steps[index + 1]?.key;
      const kind = asObject(value).type ?? (field === "tools" && field !== key ? "custom" : undefined);
      return next && next !== "type" && UNIONS.has(field ?? "") && kind ? [key, quotable(kind)] : key;
    })
    .join(".");
}

function reasonFor({ issue, steps }: ShapeProblem): string {
  const value = steps.at(-1)?.value;
  if (value === undefined) return "Field required";
  const choices = choicesOf(issue);
  if (choices) return `Input should be ${quotedList(choices, "or")}`;
  if (issue.code === "invalid_type")
    return `Input should be a valid ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
  if (issue.code === "invalid_format") return `String should match pattern '${issue.pattern?.slice(1, -1)}'`;
  if (issue.code === "too_big") return `Input should be less than or equal to ${issue.maximum}`;
  if (issue.code !== "too_small")
    return issue.code === "invalid_union" ? "Input should be a valid list" : issue.message;
  if (typeof value === "number") return `Input should be greater than or equal to ${issue.minimum}`;
  return Array.isArray(value)
    ? "at least one message is required"
    : "String should have at least 1 character";
}

function messageFor(problem: ShapeProblem): string {
  const { field, issue, steps } = problem;
  const { key, value } = steps.at(-1) ?? {};
  const choices = value === undefined ? undefined : choicesOf(issue);
  if (choices && key === "role")
    return `messages: Unexpected role "${quotable(value)}". Allowed roles are "user" or "assistant"`;
  if (choices && key === "type" && !field.includes("input_schema")) {
    const tags = choices.map((tag) => `'${tag}'`).join(", ");
    return `${pathOf(steps.slice(0, -1))}: Input tag '${quotable(value)}' found using 'type' does not match any of the expected tags: ${tags}`;
  }
  if (typeof value === "number" && (field === "temperature" || field === "top_p"))
    return `${field}: range: 0..1`;
  return `${pathOf(steps)}: ${reasonFor(problem)}`;
}

/** A problem as Anthropic's API words it, which is mostly as pydantic does. */
export function anthropicRefusal(problem: ShapeProblem): Refusal {
  return new Refusal(400, messageFor(problem), { param: problem.field });
}

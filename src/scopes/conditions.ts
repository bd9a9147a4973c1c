import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { promptText, summaryOf } from "../core/prompt-summary.js";
import { formatSchema } from "../protocols/index.js";
import { providerNameSchema } from "../providers/index.js";
import type { Call } from "../sources/call.js";
import { messageOf } from "../support/errors.js";
import { isObject } from "../support/json.js";
import { lazy } from "../support/lazy.js";
import { Pattern } from "../support/pattern.js";
import { optionalFields } from "../support/validate.js";
import { type RuleRequest, ruleRequestOf } from "./rule-request.js";

export const regexConditionSchema = lazy(() =>
  z
    .strictObject({
      regex: z.string().describe("A regular expression, as in JavaScript."),
      flags: z.string().optional().describe("Its flags: i ignores case. Default: none."),
    })
    .transform(({ regex, flags }, context) => {
      try {
        return new Pattern(new RegExp(regex, flags));
      } catch (error) {
        context.addIssue({ code: "custom", path: ["regex"], message: messageOf(error), continue: true });
        return z.NEVER;
      }
    }),
);

const text = lazy(() =>
  z.union([z.string(), z.instanceof(RegExp), regexConditionSchema()], {
    error: "must be text, { regex }, or in code a RegExp",
  }),
);

const bodyValue = lazy(() =>
  z.union([text(), z.json().refine((value) => !(isObject(value) && "regex" in value), { abort: true })], {
    error: "must be a JSON value, { regex }, or in code a RegExp",
  }),
);

export const conditionsSchema = lazy(() =>
  optionalFields(
    z.strictObject({
      provider: providerNameSchema.describe("The provider's name."),
      format: formatSchema().describe("The format in which it asks for an answer."),
      model: text().describe("The model's whole name."),
      prompt: text().describe(
        "Part of the last text that the human wrote, which is never a tool's result. For embeddings and media it is the input, or the name of the file to transcribe.",
      ),
      system: text().describe("Part of the system prompt."),
      tool: text().describe("The whole name of a tool on offer."),
      toolResult: z
        .union([text(), z.boolean()])
        .describe(
          "Part of a tool's result, since the human last wrote. true is any result, and false is none.",
        ),
      toolCallId: text().describe("The whole id of a call that the latest results answer."),
      turn: z.int().positive().describe("Which answer of the conversation is asked for, counted from 1."),
      method: z.string().toUpperCase().describe("The HTTP method."),
      path: text().describe("Part of the provider's own path."),
      stream: z.boolean().describe("Whether it asks for a stream."),
      headers: z.record(z.string(), text()).describe("The whole value of each of these headers."),
      body: z
        .record(z.string().min(1), bodyValue())
        .describe(
          "The whole value at each of these paths, such as metadata.run, messages.*.role or messages[-1].role.",
        ),
    }),
    "any",
  ),
);

export type Conditions = z.input<ReturnType<typeof conditionsSchema>>;
export type CheckedConditions = z.output<ReturnType<typeof conditionsSchema>>;
export type Predicate = (request: RuleRequest) => boolean;

/** Text or a RegExp is short for `{ prompt }`. */
export type When =
  Conditions | string | RegExp | z.input<ReturnType<typeof regexConditionSchema>> | Predicate;

export function expandWhen(when: unknown): unknown {
  const isText = typeof when === "string" || when instanceof RegExp || (isObject(when) && "regex" in when);
  return isText ? { prompt: when } : when;
}

export type Text = string | RegExp | Pattern;

export function contains(value: string, wanted: Text): boolean {
  if (typeof wanted === "string") return value.includes(wanted);
  // `search` leaves a global RegExp as it was, where `test` would move it on.
  return wanted instanceof RegExp ? value.search(wanted) !== -1 : wanted.test(value);
}

function equals(value: unknown, wanted: unknown): boolean {
  if (!(wanted instanceof RegExp || wanted instanceof Pattern)) return isDeepStrictEqual(value, wanted);
  return value !== undefined && contains(typeof value === "string" ? value : JSON.stringify(value), wanted);
}

/** `*` is any item or field, and a negative index counts from the end. */
function valuesAt(root: unknown, path: string): unknown[] {
  let values = [root];
  for (const step of path.match(/[^.[\]]+/g) ?? []) {
    values = values.flatMap((value) => {
      if (typeof value !== "object" || value === null) return [];
      if (step === "*") return Object.values(value);
      const name = Array.isArray(value) && step.startsWith("-") ? value.length + Number(step) : step;
      return Object.hasOwn(value, name) ? [Reflect.get(value, name)] : [];
    });
  }
  return values;
}

function meetsRequest(when: CheckedConditions, { content, operation, headers }: Call): boolean {
  const { provider, format, model, method, path, stream } = when;
  const { stored } = content;
  if (provider !== undefined && provider !== stored.provider) return false;
  if (format !== undefined && format !== operation.format) return false;
  if (stream !== undefined && stream !== (operation.framing !== undefined)) return false;
  if (method !== undefined && method !== stored.method) return false;
  if (path !== undefined && !contains(stored.path, path)) return false;
  if (model !== undefined && !equals(operation.model, model)) return false;
  for (const name in when.headers) if (!equals(headers[name.toLowerCase()], when.headers[name])) return false;
  for (const place in when.body) {
    if (!valuesAt(stored.body ?? operation.body, place).some((value) => equals(value, when.body?.[place])))
      return false;
  }
  return true;
}

function meetsConversation(
  { prompt, system, tool, toolResult, toolCallId, turn }: CheckedConditions,
  call: Call,
): boolean {
  const { body } = call.operation;
  if (prompt !== undefined && !contains(promptText(call.prompt, body), prompt)) return false;
  const messages = call.prompt?.messages ?? [];
  if (turn !== undefined && turn !== messages.filter(({ role }) => role === "assistant").length + 1)
    return false;
  if (toolCallId !== undefined) {
    const latest = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
    if (!latest.some(({ callId }) => equals(callId, toolCallId))) return false;
  }
  if (system === undefined && tool === undefined && toolResult === undefined) return true;
  const asked = summaryOf(call.prompt, body);
  if (system !== undefined && !contains(asked.system, system)) return false;
  if (tool !== undefined && !asked.tools.some((name) => equals(name, tool))) return false;
  if (typeof toolResult === "boolean") return toolResult === asked.toolResults.length > 0;
  return toolResult === undefined || asked.toolResults.some((result) => contains(result.text, toolResult));
}

export function meets(when: CheckedConditions | Predicate | undefined, call: Call): boolean {
  if (typeof when === "function") return when(ruleRequestOf(call));
  return !when || (meetsRequest(when, call) && meetsConversation(when, call));
}

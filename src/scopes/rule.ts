import type { IncomingHttpHeaders } from "node:http";
import * as z from "zod";
import type { JsonObject } from "../core/json.js";
import { lazy } from "../core/lazy.js";
import { freshToolResults, lastUserText, systemText } from "../core/prompt.js";
import { validate } from "../core/validate.js";
import { type Fault, faultSchema, parseFaults } from "../faults/index.js";
import { type CannedReply, cannedReplySchema } from "../generator/canned-reply.js";
import { FORMATS, type Format } from "../protocols/index.js";
import { providerNameSchema } from "../providers/index.js";
import type { Call } from "../sources/call.js";
import { textIn } from "../sources/emulated/continuous.js";

const text = lazy(() =>
  z.union([z.string(), z.instanceof(RegExp)], { error: "must be text, or in code a RegExp" }),
);

const conditionsSchema = lazy(() =>
  z
    .strictObject({
      provider: providerNameSchema,
      format: z.enum(FORMATS),
      model: text().describe("The whole name."),
      prompt: text().describe("Part of the last text that the human wrote."),
      system: text().describe("Part of the system prompt."),
      tool: text().describe("The whole name of a tool on offer."),
      toolResult: text().describe("Part of a tool's result, since the human last wrote."),
      path: text().describe("Part of the provider's own path."),
      stream: z.boolean(),
    })
    .partial(),
);

/** A rule as data. In code, `when` and `reply` may also be functions. */
export const ruleSchema = lazy(() =>
  z
    .strictObject({
      when: conditionsSchema(),
      reply: cannedReplySchema(),
      faults: z.array(faultSchema()),
      times: z.int().positive().describe("Default: always."),
      chance: z.number().min(0).max(1).describe("Seeded. Default: 1."),
      reach: z
        .enum(["each", "own", "any"])
        .describe(
          "How it treats the scopes below its own. each (default): applies in them, counting `times` in each. own: does not. any: applies, with one count for all.",
        ),
    })
    .partial(),
);

/** What a `when` or `reply` function is given. */
export interface RuleRequest {
  readonly provider: string;
  readonly format: Format | undefined;
  readonly method: string;
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: JsonObject;
  readonly model: string;
  readonly stream: boolean;
  readonly prompt: string;
  readonly system: string;
  readonly tools: readonly string[];
  readonly toolResults: readonly { readonly name: string | undefined; readonly text: string }[];
}

export type Conditions = z.infer<ReturnType<typeof conditionsSchema>>;
/** Text or a RegExp is short for `{ prompt }`. */
export type When = Conditions | string | RegExp | ((request: RuleRequest) => boolean);
/** Text is short for `{ text }`. */
export type RuleReply =
  CannedReply | string | ((request: RuleRequest) => CannedReply | string | Promise<CannedReply | string>);
export type FaultInput = Fault | Fault["type"];

type RuleData = z.infer<ReturnType<typeof ruleSchema>>;

export interface RuleInput extends Pick<RuleData, "times" | "chance" | "reach"> {
  readonly when?: When;
  readonly reply?: RuleReply;
  readonly faults?: readonly FaultInput[];
}

export interface Rule extends Omit<RuleData, "when" | "reply"> {
  readonly when?: Conditions | Extract<When, (request: RuleRequest) => boolean>;
  readonly reply?: Exclude<RuleReply, string>;
  /** Of the rules so marked, a request takes only the first. */
  readonly isQueued?: boolean;
}

const expandReply = (reply: unknown): unknown => (typeof reply === "string" ? { text: reply } : reply);

/** Throws a `TapeError` that names `subject` and the field at fault. */
export function parseRule(input: unknown, subject: string): Rule {
  const { when, reply, faults, ...rest } = validate(z.looseObject({}), input, subject) as RuleInput;
  const conditions = typeof when === "string" || when instanceof RegExp ? { prompt: when } : when;
  const data = validate(
    ruleSchema(),
    {
      ...rest,
      ...(conditions !== undefined && typeof when !== "function" && { when: conditions }),
      ...(reply !== undefined && typeof reply !== "function" && { reply: expandReply(reply) }),
    },
    subject,
  );
  return {
    ...data,
    ...(faults !== undefined && { faults: parseFaults(faults, `${subject}: faults`) }),
    ...(typeof when === "function" && { when }),
    ...(typeof reply === "function" && { reply }),
  };
}

function ruleRequestOf({ content, operation, headers, prompt }: Call): RuleRequest {
  const { format, body, model = "", framing } = operation;
  const { provider, method, path } = content.stored;
  return {
    provider,
    format,
    method,
    path,
    headers,
    body,
    model,
    stream: framing !== undefined,
    prompt: promptText(prompt, body),
    system: prompt ? systemText(prompt) : "",
    tools: prompt?.tools.map(({ name }) => name) ?? [],
    toolResults: prompt ? freshToolResults(prompt) : [],
  };
}

/** Continuous sessions and embeddings have no conversation, only an `input`. */
function promptText(prompt: Call["prompt"], { input }: JsonObject): string {
  return prompt ? lastUserText(prompt) : textIn(input);
}

// `search` leaves a global RegExp as it was, where `test` would move it on.
const contains = (value: string, wanted: string | RegExp): boolean =>
  typeof wanted === "string" ? value.includes(wanted) : value.search(wanted) !== -1;
const equals = (value: string, wanted: string | RegExp): boolean =>
  typeof wanted === "string" ? value === wanted : contains(value, wanted);

function meets(when: Conditions, call: Call): boolean {
  const { provider, format, model, prompt, system, tool, toolResult, path, stream } = when;
  const { content, operation } = call;
  const { body } = operation;
  if (provider !== undefined && provider !== content.stored.provider) return false;
  if (format !== undefined && format !== call.operation.format) return false;
  if (stream !== undefined && stream !== (operation.framing !== undefined)) return false;
  if (path !== undefined && !contains(content.stored.path, path)) return false;
  if (model !== undefined && !(operation.model !== undefined && equals(operation.model, model))) return false;
  if (prompt !== undefined && !contains(promptText(call.prompt, body), prompt)) return false;
  if (system === undefined && tool === undefined && toolResult === undefined) return true;
  const request = ruleRequestOf(call);
  if (system !== undefined && !contains(request.system, system)) return false;
  if (tool !== undefined && !request.tools.some((name) => equals(name, tool))) return false;
  return toolResult === undefined || request.toolResults.some((result) => contains(result.text, toolResult));
}

/** Calling the same tools again would keep an agent in its loop for ever. */
function hasItsResults({ toolCalls }: CannedReply, { prompt }: Call): boolean {
  if (!toolCalls || !prompt) return false;
  return freshToolResults(prompt).some(
    ({ name }) => name === undefined || toolCalls.some((call) => call.name === name),
  );
}

export function ruleMatches({ when, reply }: Rule, call: Call): boolean {
  if (typeof when === "function" ? !when(ruleRequestOf(call)) : when && !meets(when, call)) return false;
  return typeof reply !== "object" || !hasItsResults(reply, call);
}

export function cannedReplyOf(
  reply: NonNullable<Rule["reply"]>,
  call: Call,
): CannedReply | Promise<CannedReply> {
  if (typeof reply !== "function") return reply;
  return Promise.resolve(reply(ruleRequestOf(call))).then((result) =>
    validate(cannedReplySchema(), expandReply(result), "what a reply function returned"),
  );
}

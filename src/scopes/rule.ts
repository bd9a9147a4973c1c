import * as z from "zod";
import { type Fault, faultSchema, parseFaults } from "../faults/index.js";
import { type CannedReply, cannedReplySchema } from "../generator/canned-reply.js";
import type { Call } from "../sources/call.js";
import { type HttpReply, httpReplySchema } from "../sources/emulated/http-reply.js";
import { TapeError } from "../support/errors.js";
import { isObject } from "../support/json.js";
import { lazy } from "../support/lazy.js";
import { type InCode, validate } from "../support/validate.js";
import {
  type CheckedConditions,
  conditionsSchema,
  expandWhen,
  type Predicate,
  type When,
} from "./conditions.js";
import { type RuleRequest, ruleRequestOf } from "./rule-request.js";

const limitsSchema = lazy(() =>
  z.strictObject({
    times: z.int().positive().describe("How many requests it applies to. Default: all."),
    chance: z
      .number()
      .min(0)
      .max(1)
      .describe("How likely it is to apply to a request, by a seeded draw. Default: 1."),
    reach: z
      .enum(["each", "own", "any"])
      .describe(
        "How it treats the scopes below its own. each: applies in them, counting `times` and steps in each. own: does not. any: applies, with one count for all. Default: each.",
      ),
  }),
);

/** A rule as data, short forms included. In code, `when`, `reply` and steps may also be functions. */
export const ruleSchema = lazy(() => {
  const reply = z.union([z.string(), cannedReplySchema(), httpReplySchema()]);
  return z
    .strictObject({
      when: z
        .union([z.string(), conditionsSchema()])
        .describe(
          "Which requests it applies to: all of its conditions must hold, and case counts. Text is short for { prompt }. In the library it may be a RegExp or a function. Default: all.",
        ),
      reply: reply.describe(
        "The answer to give. Text is short for { text }, and in the library it may be a function of the request. The provider's checks, output limits and stop sequences still apply. Default: the request is answered as usual.",
      ),
      script: z
        .array(reply)
        .min(1)
        .describe(
          "Replies that are each used once, in order. A step waits for its own kind of request, and a refused request takes none. After the last, requests go on to other rules and cassettes. Default: none.",
        ),
      faults: writtenFaultsSchema().describe(
        "Faults to inject, each an object or just its type. They add up from every rule that matches. Default: none.",
      ),
      ...limitsSchema().shape,
    })
    .partial();
});

export function writtenFaultsSchema(): z.ZodType {
  return z.array(faultSchema().or(z.enum(faultSchema().options.map(({ shape }) => shape.type.value))));
}

const fieldsSchema = lazy(() => {
  const any = z.unknown().optional();
  return limitsSchema()
    .partial()
    .extend({
      when: any,
      reply: any,
      script: z.array(z.unknown()).min(1).optional(),
      faults: any,
    });
});

export type FixedReply = CannedReply | HttpReply;
type ReplyFunction = (request: RuleRequest) => FixedReply | string | Promise<FixedReply | string>;
export type CheckedReply = FixedReply | ReplyFunction;

/** Text is short for `{ text }`. */
export type RuleReply = CheckedReply | string;
export type FaultInput = Fault | Fault["type"];

type RuleData = z.input<ReturnType<typeof ruleSchema>>;

export type RuleInput = InCode<
  RuleData,
  { when: When; reply: RuleReply; script: readonly RuleReply[]; faults: readonly FaultInput[] }
>;

export interface Rule extends Pick<RuleData, "times" | "chance" | "reach"> {
  readonly when?: CheckedConditions | Predicate;
  readonly reply?: CheckedReply;
  readonly script?: readonly CheckedReply[];
  readonly faults?: readonly Fault[];
}

export function parseWhen(when: unknown, subject: string): Rule["when"] {
  if (when === undefined || typeof when === "function") return when as Predicate | undefined;
  return validate(conditionsSchema(), expandWhen(when), subject, ["when"]);
}

function parseFixedReply(reply: unknown, subject: string, within: readonly PropertyKey[]): FixedReply {
  if (typeof reply === "string") return { text: reply };
  return validate(
    isObject(reply) && "http" in reply ? httpReplySchema() : cannedReplySchema(),
    reply,
    subject,
    within,
  );
}

/** Throws a `TapeError` that names `subject` and the field at fault. */
export function parseRule(input: unknown, subject: string): Rule {
  const { when, reply, script, faults, ...limits } = validate(fieldsSchema(), input, subject);
  const parseReply = (given: unknown, ...within: PropertyKey[]): CheckedReply =>
    typeof given === "function" ? (given as ReplyFunction) : parseFixedReply(given, subject, within);
  if (script && (reply !== undefined || limits.times !== undefined)) {
    throw new TapeError(
      `${subject}: script: its steps are each used once, so it cannot go with reply or times`,
    );
  }
  return {
    ...(when !== undefined && { when: parseWhen(when, subject) }),
    ...(reply !== undefined && { reply: parseReply(reply, "reply") }),
    ...(script && { script: script.map((step, index) => parseReply(step, "script", index)) }),
    ...(faults !== undefined && { faults: parseFaults(faults, `${subject}: faults`) }),
    ...limits,
  };
}

export function fixedReplyOf(reply: CheckedReply, call: Call): FixedReply | Promise<FixedReply> {
  if (typeof reply !== "function") return reply;
  return Promise.resolve(reply(ruleRequestOf(call))).then((result) =>
    parseFixedReply(result, "what a reply function returned", []),
  );
}

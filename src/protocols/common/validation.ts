import * as z from "zod";
import { Refusal } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { lazy } from "../../core/lazy.js";
import { firstProblem } from "../../core/validate.js";

export const MOST_CHOICES = 128;

export function refuse(param: string, reason: string): never {
  throw new Refusal(400, `Invalid '${param}': ${reason}.`, { param });
}

export function refuseMissing(param: string): never {
  throw new Refusal(400, `Missing required parameter: '${param}'.`, { param });
}

/** A check against a schema that is built on first use. Fields that it does not name pass. */
export function shapeCheck(build: () => z.ZodType): (request: JsonObject) => void {
  const schema = lazy(build);
  return (request) => {
    const result = schema().safeParse(request);
    if (result.success) return;
    const { field, message } = firstProblem(result.error.issues);
    if (valueAt(request, field) === undefined) refuseMissing(field);
    refuse(field, message.replace(/^Invalid (?:input|option|string): /, ""));
  };
}

function valueAt(request: JsonObject, path: string): unknown {
  const steps = path.match(/[^.[\]]+/g) ?? [];
  return steps.reduce<unknown>((value, step) => (value as JsonObject | undefined)?.[step], request);
}

/** An open union: an object of a listed `type` must fit its shape, and any other type passes. */
export function byType(
  shapes: Record<string, z.ZodRawShape>,
  defaultType?: (value: JsonObject) => string,
): z.ZodType {
  const schemas = new Map(Object.entries(shapes).map(([type, shape]) => [type, z.object(shape)]));
  return z.looseObject({ type: defaultType ? z.string().nullish() : z.string() }).check((context) => {
    const { value } = context;
    const result = schemas.get(value.type ?? defaultType?.(value) ?? "")?.safeParse(value);
    for (const issue of result?.error?.issues ?? []) {
      context.issues.push({ ...issue, input: value } as z.core.$ZodRawIssue);
    }
  });
}

export function textOrList(item: z.ZodType): z.ZodType {
  return z.union([z.string(), z.array(item)], "expected a string or an array");
}

export function anyObject(): z.ZodType {
  return z.object({});
}

export function between(min: number, max: number): z.ZodType {
  return z.number().min(min).max(max).nullish();
}

export function toolName(): z.ZodType {
  return z.string().regex(/^[a-zA-Z0-9_-]{1,128}$/);
}

/** OpenAI's `tool_choice`: a mode, or an object. */
export function toolChoice(functionShape: z.ZodRawShape): z.ZodType {
  const choices = [z.enum(["auto", "none", "required"]), byType({ function: functionShape })];
  return z.union(choices, 'expected "auto", "none", "required" or an object').nullish();
}

export function checkEffort(
  effort: unknown,
  efforts: readonly string[] | null | undefined,
  param: string,
): void {
  if (efforts && effort != null && !efforts.includes(effort as string)) {
    refuse(param, `expected one of ${efforts.join(", ")}`);
  }
}

export function checkToolOffered(name: unknown, offered: readonly unknown[], param: string): void {
  if (!offered.includes(name)) refuse(param, `no tool named ${JSON.stringify(name)} is in 'tools'`);
}

/** Pairs a conversation's tool calls with their results. */
export class CallLedger {
  private readonly made = new Set<unknown>();
  private readonly unanswered = new Map<unknown, string>();

  call(id: unknown, param: string): void {
    this.made.add(id);
    this.unanswered.set(id, param);
  }

  result(id: unknown, param: string, mayBeStored = false): void {
    if (!this.made.has(id) && !mayBeStored) {
      refuse(param, `no tool call with the id ${JSON.stringify(id)} comes just before this result`);
    }
    this.unanswered.delete(id);
  }

  /** Ends a round: every call in it must have its result, and no later result can answer it. */
  closeRound(): void {
    for (const [id, param] of this.unanswered) {
      refuse(param, `the tool call ${JSON.stringify(id)} is not followed by its result`);
    }
    if (this.made.size > 0) this.made.clear();
  }
}

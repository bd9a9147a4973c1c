import * as z from "zod";
import { Refusal } from "../../support/errors.js";
import type { JsonObject } from "../../support/json.js";
import { lazy } from "../../support/lazy.js";
import { firstProblem } from "../../support/validate.js";
import { openaiRefusal, quotable, type ShapeProblem } from "./shape-wording.js";

export const MOST_CHOICES = 128;

/** A 400 in the provider's own words. */
export function reject(message: string, param?: string, code?: string): never {
  throw new Refusal(400, message, { param, code });
}

export function refuse(param: string, reason: string, code?: string): never {
  reject(`Invalid '${param}': ${reason}.`, param, code);
}

export function refuseMissing(param: string): never {
  reject(`Missing required parameter: '${param}'.`, param, "missing_required_parameter");
}

/**
 * A check against a schema that is built on first use. Fields that it does not name pass.
 * `isStrict` adds the limits that only the format's own maker is known to have.
 */
export function shapeCheck(
  build: (isStrict: boolean) => z.ZodType,
  word: (problem: ShapeProblem) => Refusal = openaiRefusal,
): (request: JsonObject, isStrict?: boolean) => void {
  const [lenient, strict] = [lazy(() => build(false)), lazy(() => build(true))];
  return (request, isStrict = false) => {
    const result = (isStrict ? strict : lenient)().safeParse(request);
    if (result.success) return;
    const { field, issue } = firstProblem(result.error.issues);
    let value: unknown = request;
    const steps = (field.match(/[^.[\]]+/g) ?? []).map((key) => {
      value = (value as JsonObject | null | undefined)?.[key];
      return { key, value };
    });
    throw word({ field, issue, steps });
  };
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

/** In place of a shape, for a `type` of another format. `own` lists what this format has in its place. */
export function foreignTypes(types: string, own: string): Record<string, z.ZodRawShape> {
  return Object.fromEntries(types.split(" ").map((type) => [type, { type: z.enum(own.split(" ")) }]));
}

export function checkToolOffered(name: unknown, offered: readonly unknown[], param: string): void {
  if (!offered.includes(name)) refuse(param, `no tool named ${JSON.stringify(name)} is in 'tools'`);
}

/** Refuses a value that is not one of these, as OpenAI words that. */
export function oneOf<Value extends string>(given: unknown, values: readonly Value[], param: string): Value {
  if (values.includes(given as Value)) return given as Value;
  refuseChoice(given, values.map((value) => `'${value}'`).join(", "), param);
}

export function refuseChoice(given: unknown, supported: string, param: string): never {
  reject(`Invalid value: '${quotable(given)}'. Supported values are: ${supported}.`, param, "invalid_value");
}

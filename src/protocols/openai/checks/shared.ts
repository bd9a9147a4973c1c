// What Chat and Responses check alike.
import * as z from "zod";
import type { JsonObject } from "../../../support/json.js";
import { asObject, objectsIn } from "../../common/lenient.js";
import { quotable, quotedList } from "../../common/shape-wording.js";
import { byType, refuse, reject } from "../../common/validation.js";
import { lacks, type ModelFacts } from "../../models/facts.js";

const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];
const MOST_METADATA = 16;

export function nameShape(longest: number): z.ZodType {
  return z
    .string()
    .min(1)
    .max(longest)
    .regex(/^[a-zA-Z0-9_-]+$/);
}

/** An id or a key that OpenAI holds to 64 characters. */
export function shortString(isStrict: boolean): z.ZodString {
  return isStrict ? z.string().max(64) : z.string();
}

/** A mode, or an object. */
export function toolChoiceShape(functionShape: z.ZodRawShape): z.ZodType {
  return z.union([z.enum(["none", "auto", "required"]), byType({ function: functionShape })]).nullish();
}

export function labelShapes(isStrict: boolean): z.ZodRawShape {
  return {
    metadata: z.record(z.string(), isStrict ? z.string().max(512).nullable() : z.unknown()).nullish(),
    prompt_cache_key: shortString(isStrict).nullish(),
    safety_identifier: shortString(isStrict).nullish(),
  };
}

export function checkMetadata({ metadata }: JsonObject): void {
  const keys = Object.keys(asObject(metadata));
  if (keys.length > MOST_METADATA) {
    const expected = `Expected an object with at most ${MOST_METADATA} properties, but got an object with ${keys.length} properties instead`;
    refuse("metadata", `too many properties. ${expected}`, "object_above_max_properties");
  }
  const long = keys.find((key) => key.length > 64);
  if (long) {
    const expected = `Expected a string with maximum length 64, but got a string with length ${long.length} instead.`;
    reject(
      `Invalid property name in 'metadata': '${quotable(long)}' is too long. ${expected}`,
      `metadata.${quotable(long)}`,
      "property_name_above_max_length",
    );
  }
}

export function refuseUnsupported(param: string, advice = ""): never {
  reject(
    `Unsupported parameter: '${param}' is not supported with this model.${advice}`,
    param,
    "unsupported_parameter",
  );
}

export function refuseValue(param: string, value: unknown, advice: string): never {
  reject(
    `Unsupported value: '${param}' does not support ${value} with this model. ${advice}`,
    param,
    "unsupported_value",
  );
}

/** `efforts` are the profile's own. */
export function checkListedEffort(
  effort: unknown,
  efforts: readonly string[] | null | undefined,
  param: string,
): void {
  if (efforts && effort != null && !efforts.includes(effort as string)) {
    refuse(param, `expected one of ${efforts.join(", ")}`);
  }
}

/** Whether a known model reasons on this request. Throws for an effort that it lacks. */
export function reasonsAt(model: ModelFacts, effort: unknown, param: string): boolean {
  if (model.defaultEffort === undefined) return false;
  const supported = EFFORTS.filter((level) => !lacks(model, `effort-${level}`));
  if (effort != null && !supported.includes(effort as string)) {
    refuseValue(param, `'${quotable(effort)}'`, `Supported values are: ${quotedList(supported, "and")}.`);
  }
  return (effort ?? model.defaultEffort) !== "none";
}

export function checkVerbosity(model: ModelFacts, verbosity: unknown, param: string): void {
  if (
    (lacks(model, "reasoning") || lacks(model, "verbosity")) &&
    verbosity != null &&
    verbosity !== "medium"
  ) {
    refuseValue(param, `'${quotable(verbosity)}'`, "Supported values are: 'medium'.");
  }
}

/** Whether the word is in any of these messages, as JSON mode needs. */
export function mentionsJson(messages: readonly JsonObject[]): boolean {
  const has = (text: unknown): boolean => typeof text === "string" && /json/i.test(text);
  return messages.some(
    ({ content, output }) =>
      has(content ?? output) || objectsIn(content ?? output).some(({ text }) => has(text)),
  );
}

/** Whether it is a link, or a data URL that declares an image. The image itself is not decoded. */
export function isImageUrl(url: unknown): boolean {
  return typeof url !== "string" || /^(?:data:image\/|(?!data:)[a-z][a-z\d+.-]*:)/i.test(url);
}

import type { Usage } from "../../core/answer.js";
import { isObject, type JsonObject } from "../../support/json.js";
import { Random } from "../../support/random.js";
import { asObject } from "./lenient.js";

const PLACEHOLDER = /\{([\w.]+)\}/g;
const ONLY_PLACEHOLDER = /^\{([\w.]+)\}$/;
const EACH = "[]";
const IF_UNSET = "?";

/** Made-up prices, in millionths of a dollar for a token. */
const PRICES = { input: 1, output: 4 };

/** The objects that a placeholder's name is looked for in, the innermost first. */
type Holders = readonly JsonObject[];

function lookUp(path: string, holders: Holders): unknown {
  const steps = path.split(".");
  const holder = holders.find((candidate) => Object.hasOwn(candidate, steps[0] as string));
  const found = steps.reduce<unknown>(
    (value, step) => (Object.hasOwn(Object(value), step) ? (value as JsonObject)[step] : undefined),
    holder,
  );
  return typeof found === "function" ? found() : found;
}

function merged(target: unknown, patch: unknown, outer: Holders): unknown {
  if (typeof patch === "string") {
    if (!patch.includes("{")) return patch;
    const path = ONLY_PLACEHOLDER.exec(patch)?.[1];
    if (path) return path === "null" ? null : lookUp(path, outer);
    return patch.replace(PLACEHOLDER, (whole, name: string) => String(lookUp(name, outer) ?? whole));
  }
  if (Array.isArray(patch)) return patch.map((item) => merged(undefined, item, outer));
  if (!isObject(patch)) return patch ?? undefined;
  const own = asObject(target);
  const holders = [own, ...outer];
  const result = { ...own };
  for (const key in patch) {
    if (key.endsWith(EACH)) {
      const name = key.slice(0, -EACH.length);
      const items = result[name];
      if (Array.isArray(items))
        result[name] = items.map((item, position) => merged(item, patch[key], [{ position }, ...holders]));
    } else if (key.endsWith(IF_UNSET)) {
      result[key.slice(0, -IF_UNSET.length)] ??= merged(undefined, patch[key], holders);
    } else result[key] = merged(own[key], patch[key], holders);
  }
  return result;
}

/**
 * A body with a host's own fields. `patch` is a JSON Merge Patch (RFC 7386), so null removes a field, with three
 * additions. A key that ends in `[]` patches each item of a list, and one that ends in `?` is only a default.
 * `{name}` in a string stands for that field of the nearest enclosing object, or else for one of `values`,
 * which is called if it is a function.
 */
export function withExtraFields(
  body: JsonObject,
  patch: JsonObject | null,
  values: () => JsonObject = () => ({}),
): JsonObject {
  return patch ? (merged(body, patch, [values()]) as JsonObject) : body;
}

export const uuidFrom = (id: string): string => new Random(id).uuid();

/** What a patch can say of an answer, beside the fields of its body. */
export function answerValues(id: string, { input, output, reasoning, cacheRead = 0 }: Usage): JsonObject {
  const inputCost = input * PRICES.input;
  const outputCost = output * PRICES.output;
  return {
    bareId: id,
    uuid: () => uuidFrom(id),
    hexId: () => uuidFrom(id).replaceAll("-", ""),
    cachedTokens: cacheRead,
    uncachedTokens: input - cacheRead,
    spokenTokens: output - reasoning,
    inputCost: inputCost / 1e6,
    outputCost: outputCost / 1e6,
    totalCost: (inputCost + outputCost) / 1e6,
    costTicks: (inputCost + outputCost) * 1e4,
  };
}

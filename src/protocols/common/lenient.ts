// Reading JSON that nobody has validated: a value of the wrong type counts as absent.
import { isObject, type JsonObject } from "../../support/json.js";
import { parseJson } from "../../support/json-text.js";
import { LIMITS } from "../../support/limits.js";

const NO_FIELDS: JsonObject = Object.freeze({});

export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : NO_FIELDS;
}

export function asArray(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function objectsIn(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

export function asString(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

export function asNumber(value: unknown): number | undefined {
  return typeof value === "number" ? value : undefined;
}

/** An object on which any key is safe to set, `__proto__` included. */
export function emptyRecord(): JsonObject {
  return Object.create(null);
}

const EVENT_LIMITS = { jsonDepth: LIMITS.jsonDepth, jsonValues: Infinity };

/** The object in a JSON text, unless it nests too deep. Write it out with `stringifyExact`, which restores long integers. */
export function parseObject(text: string): JsonObject | undefined {
  try {
    const { exact } = parseJson(text, EVENT_LIMITS);
    return isObject(exact) ? exact : undefined;
  } catch {
    return undefined;
  }
}

/** The message of an `error` field, which gateways also send as a bare string. */
export function errorMessage(error: unknown): string | undefined {
  if (!error) return undefined;
  return asString(error) ?? asString(asObject(error).message) ?? "unknown error";
}

/** For a field that is left out where its list is empty. */
export function nonEmpty<Item>(list: Item[]): Item[] | undefined {
  return list.length > 0 ? list : undefined;
}

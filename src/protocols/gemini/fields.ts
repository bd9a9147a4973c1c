// Google's APIs read JSON as protobuf: a name may be in snake case, a list of one may be bare, and a number may be a string.
import { isObject, type JsonObject } from "../../support/json.js";
import { asObject, objectsIn } from "../common/lenient.js";

/** An object's own fields, by their names in camel case. */
export function fieldsOf(value: unknown): JsonObject {
  const object = asObject(value);
  if (!Object.keys(object).some((name) => name.includes("_"))) return object;
  return Object.fromEntries(
    Object.entries(object).map(([name, item]) => [
      name.replace(/_([a-z])/g, (_all, letter: string) => letter.toUpperCase()),
      item,
    ]),
  );
}

/** The objects of a repeated field. */
export function listOf(value: unknown): JsonObject[] {
  return (isObject(value) ? [value] : objectsIn(value)).map(fieldsOf);
}

export function numberOf(value: unknown): unknown {
  return typeof value === "string" && value.trim() !== "" && Number.isFinite(Number(value))
    ? Number(value)
    : value;
}

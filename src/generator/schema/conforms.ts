import { asArray } from "../../protocols/common/lenient.js";
import { canonicalJson, isObject, type JsonObject } from "../../support/json.js";
import { SchemaFault } from "./budget.js";
import { boundsOf, entriesOf, itemSchema, type SchemaDocument } from "./document.js";
import { formatNamed } from "./formats.js";
import { isMultiple, rangeOf } from "./numbers.js";

const DEEPEST = 400;
export const CHARS_PER_STEP = 4;

type Check = (schema: unknown, value: unknown) => boolean;

export function allowsType({ type, nullable }: JsonObject, name: string): boolean {
  if (type === undefined || type === name || (name === "null" && nullable === true)) return true;
  const types = Array.isArray(type) ? type : [type];
  return types.includes(name) || (name === "integer" && types.includes("number"));
}

function typeOf(value: unknown): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return Number.isInteger(value) ? "integer" : typeof value;
}

function isWithin(size: number, node: JsonObject, least: string, most: string): boolean {
  const [low, high] = boundsOf([node], least, most);
  return size >= low && size <= high;
}

function numberConforms(node: JsonObject, value: number): boolean {
  const { low, high, excluded } = rangeOf([node]);
  if (value < low || value > high || excluded.includes(value)) return false;
  return typeof node.multipleOf !== "number" || isMultiple(value, node.multipleOf);
}

function stringConforms(node: JsonObject, value: string, document: SchemaDocument): boolean {
  document.budget.spend(Math.floor(value.length / CHARS_PER_STEP));
  if ((node.minLength ?? node.maxLength) !== undefined) {
    if (!isWithin([...value].length, node, "minLength", "maxLength")) return false;
  }
  if (formatNamed(node.format)?.shape.test(value) === false) return false;
  return typeof node.pattern !== "string" || document.regExp(node.pattern).test(value);
}

function arrayConforms(node: JsonObject, value: unknown[], check: Check): boolean {
  if (!isWithin(value.length, node, "minItems", "maxItems")) return false;
  if (node.uniqueItems === true && new Set(value.map(canonicalJson)).size < value.length) return false;
  if (node.contains !== undefined) {
    const found = value.filter((item) => check(node.contains, item)).length;
    if (!isWithin(found, { minContains: 1, ...node }, "minContains", "maxContains")) return false;
  }
  return value.every((item, index) => check(itemSchema(node, index), item));
}

function objectConforms(
  node: JsonObject,
  value: JsonObject,
  document: SchemaDocument,
  check: Check,
): boolean {
  const keys = Object.keys(value);
  const has = (key: unknown): boolean => Object.hasOwn(value, String(key));
  return (
    isWithin(keys.length, node, "minProperties", "maxProperties") &&
    asArray(node.required).every(has) &&
    [node.dependentRequired, node.dependentSchemas, node.dependencies]
      .flatMap(entriesOf)
      .every(
        ([key, needs]) => !has(key) || (Array.isArray(needs) ? needs.every(has) : check(needs, value)),
      ) &&
    keys.every(
      (key) =>
        check(node.propertyNames, key) &&
        document.propertySchemas(node, key).every((schema) => check(schema, value[key])),
    )
  );
}

/** Whether a value is valid. It is not a library's validator, as each step has to come out of the budget. */
export function conforms(node: unknown, value: unknown, document: SchemaDocument, depth = 0): boolean {
  if (!isObject(node)) return node !== false;
  document.budget.spend();
  if (depth > DEEPEST) throw new SchemaFault("recurses without end");
  const check: Check = (schema, item) => conforms(schema, item, document, depth + 1);
  const holds = (schema: unknown): boolean => check(schema, value);
  const equals = (other: unknown): boolean =>
    other === value || (typeof other === "object" && canonicalJson(other) === canonicalJson(value));

  if (!allowsType(node, typeOf(value))) return false;
  if (node.const !== undefined && !equals(node.const)) return false;
  if (Array.isArray(node.enum)) {
    document.budget.spend(node.enum.length >> 6);
    if (!node.enum.some(equals)) return false;
  }
  if (typeof value === "number" && !numberConforms(node, value)) return false;
  if (typeof value === "string" && !stringConforms(node, value, document)) return false;
  if (Array.isArray(value) && !arrayConforms(node, value, check)) return false;
  if (isObject(value) && !objectConforms(node, value, document, check)) return false;
  return (
    (typeof node.$ref !== "string" || holds(document.resolve(node.$ref))) &&
    asArray(node.allOf).every(holds) &&
    (!Array.isArray(node.anyOf) || node.anyOf.some(holds)) &&
    (!Array.isArray(node.oneOf) || node.oneOf.filter(holds).length === 1) &&
    (node.not === undefined || !holds(node.not)) &&
    (node.if === undefined || holds(holds(node.if) ? node.then : node.else))
  );
}

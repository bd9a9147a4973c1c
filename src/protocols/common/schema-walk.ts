import { isObject, type JsonObject } from "../../support/json.js";

const TYPE_NAMES = new Set<unknown>(["string", "number", "integer", "boolean", "object", "array", "null"]);
const HOLD_SCHEMAS = ["properties", "$defs", "definitions", "anyOf", "oneOf", "allOf"] as const;

export interface SchemaProblem {
  readonly message: string;
  /** The keys that lead to the part at fault. */
  readonly path: string[];
}

type Judge = (node: JsonObject) => string | undefined;

/** The first part of a JSON Schema with which `judge` finds fault. References are not followed. */
export function findInSchema(node: unknown, judge: Judge): SchemaProblem | undefined {
  if (!isObject(node)) return undefined;
  const message = judge(node);
  if (message !== undefined) return { message, path: [] };
  const within = (child: unknown, ...steps: string[]): SchemaProblem | undefined => {
    const found = findInSchema(child, judge);
    found?.path.unshift(...steps);
    return found;
  };
  for (const keyword of HOLD_SCHEMAS) {
    const children = node[keyword];
    if (typeof children !== "object") continue;
    for (const key in children) {
      const found = within((children as JsonObject)[key], keyword, key);
      if (found) return found;
    }
  }
  return within(node.items, "items");
}

export function hasType({ type }: JsonObject, name: string): boolean {
  return type === name || (Array.isArray(type) && type.includes(name));
}

/** Why a part is not JSON Schema at all, in the words of Python's jsonschema. */
export function malformation({ type, required }: JsonObject): string | undefined {
  const isKnown =
    type === undefined ||
    TYPE_NAMES.has(type) ||
    (Array.isArray(type) && type.every((name) => TYPE_NAMES.has(name)));
  if (!isKnown)
    return `'${String(JSON.stringify(type)).replaceAll('"', "").slice(0, 100)}' is not valid under any of the given schemas`;
  return typeof required === "boolean" ? `${required ? "True" : "False"} is not of type 'array'` : undefined;
}

import { asArray } from "../../protocols/common/lenient.js";
import { isObject, type JsonObject } from "../../support/json.js";
import type { Random } from "../../support/random.js";
import { allowsType } from "./conforms.js";
import type { SchemaDocument } from "./document.js";

const TYPES = ["string", "integer", "number", "boolean", "object", "array", "null"] as const;
export type TypeName = (typeof TYPES)[number];

/** Where no type is named, the keywords tell which one is meant. */
const HINTS: readonly [TypeName, RegExp][] = [
  ["object", /roperties|^required|^propertyNames/],
  ["array", /^items|Items$|^contains/],
  ["number", /imum$|^multipleOf/],
];

export function shuffled<Item>(items: readonly Item[], random: Random): Item[] {
  const result = [...items];
  for (let index = result.length - 1; index > 0; index--) {
    const other = random.integer(0, index);
    [result[index], result[other]] = [result[other] as Item, result[index] as Item];
  }
  return result;
}

/**
 * Where a type comes among those of a union. Null is last, as it shows an app the least. A string beside a
 * number is usually that number in quotes, as for a decimal.
 */
function rankOf(type: unknown, all: readonly unknown[]): number {
  if (type === "null") return 2;
  if (type === "integer") return Number(all.includes("number"));
  return type === "string" && (all.includes("number") || all.includes("integer")) ? 1.5 : 0;
}

function ordered(branches: readonly unknown[], random: Random): unknown[] {
  const typeOf = (branch: unknown): unknown => isObject(branch) && branch.type;
  const types = [...new Set(branches.map(typeOf))];
  return shuffled(branches, random).sort((a, b) => rankOf(typeOf(a), types) - rankOf(typeOf(b), types));
}

/** Each way through the unions of `schemas`, as the plain nodes that must then all hold. */
export function* branchesOf(
  schemas: readonly unknown[],
  document: SchemaDocument,
  random: Random,
  chosen: readonly JsonObject[] = [],
  undecided: readonly (readonly unknown[])[] = [],
): Generator<JsonObject[]> {
  document.budget.spend(1 + chosen.length + undecided.length);
  const nodes = new Set(chosen);
  const unions = [...undecided];
  const pending = [...schemas];
  for (const node of pending) {
    document.budget.spend();
    if (node === false) return;
    if (!isObject(node) || nodes.has(node)) continue;
    nodes.add(node);
    if (typeof node.$ref === "string") pending.push(document.resolve(node.$ref));
    for (const part of asArray(node.allOf)) pending.push(part);
    for (const union of [node.anyOf, node.oneOf]) if (Array.isArray(union)) unions.push(union);
    if (node.if !== undefined) unions.push([{ allOf: [node.if, node.then] }, node.else]);
  }
  const [union, ...rest] = unions;
  if (!union) return yield [...nodes];
  document.budget.spend(union.length);
  for (const branch of ordered(union, random))
    yield* branchesOf([branch], document, random, [...nodes], rest);
}

/** The types that all of `nodes` allow, in the order in which to try them. */
export function typesOf(nodes: readonly JsonObject[], random: Random): TypeName[] {
  const allowed = TYPES.filter((type) => nodes.every((node) => allowsType(node, type)));
  if (allowed.length < TYPES.length) {
    return shuffled(allowed, random).sort((a, b) => rankOf(a, allowed) - rankOf(b, allowed));
  }
  const keywords = nodes.flatMap((node) => Object.keys(node));
  const hinted = HINTS.filter(([, hint]) => keywords.some((keyword) => hint.test(keyword)));
  return [...new Set([...hinted.map(([type]) => type), ...TYPES])];
}

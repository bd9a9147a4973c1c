import { asArray } from "../../protocols/common/lenient.js";
import { canonicalJson, type JsonObject } from "../../support/json.js";
import type { Random } from "../../support/random.js";
import { shuffled } from "./branches.js";
import { boundsOf, entriesOf, itemSchema, type SchemaDocument, tupleOf } from "./document.js";

const RECORD_KEYS = 2;
const SPARE_KEY_TRIES = 4;
const ANY_STRING = { type: "string" };

export interface ContainerContext {
  readonly document: SchemaDocument;
  readonly random: Random;
  /** The chance that a part which could be left out is put in. */
  readonly generosity: number;
  /** Whether properties that are not required are left out. */
  readonly isSparing: boolean;
  /** A value for the part at `step`, other than those `taken`, or `undefined` if there is none. */
  part(schemas: unknown[], step: string | number, taken?: ReadonlySet<string>): unknown;
}

/** `unevaluated*` applies only to a part that nothing else speaks of. */
function orUnevaluated(schemas: unknown[], nodes: readonly JsonObject[], keyword: string): unknown[] {
  const given = schemas.filter((schema) => schema !== undefined);
  return given.length > 0 ? given : nodes.flatMap((node) => node[keyword] ?? []);
}

export function buildArray(nodes: readonly JsonObject[], context: ContainerContext): unknown[] | undefined {
  const { random, generosity, isSparing, document } = context;
  const [least, high] = boundsOf(nodes, "minItems", "maxItems");
  const sought = nodes.flatMap(({ contains, minContains }) => {
    if (contains === undefined) return [];
    const count = typeof minContains === "number" ? minContains : 1;
    document.budget.spend(Math.max(count, 0));
    return Array.from({ length: count }, () => contains);
  });
  const low = Math.max(least, Math.min(sought.length, high));
  if (low > high) return undefined;
  document.budget.spend(low);
  const tuple = Math.max(0, ...nodes.map((node) => tupleOf(node).length));
  const usual = random.next() < generosity ? tuple || random.integer(1, isSparing ? 1 : 3) : 0;
  const length = Math.min(Math.max(low, usual, sought.length > 0 ? tuple + sought.length : 0), high);
  const taken = nodes.some((node) => node.uniqueItems === true) ? new Set<string>() : undefined;

  const items: unknown[] = [];
  for (let index = 0; index < length; index++) {
    const own = nodes.map((node) => itemSchema(node, index));
    const schemas = orUnevaluated(own, nodes, "unevaluatedItems");
    let item = sought.length > 0 ? context.part([...schemas, sought.at(-1)], index, taken) : undefined;
    if (item === undefined) item = context.part(schemas, index, taken);
    else sought.pop();
    if (item === undefined) return index < low ? undefined : items;
    taken?.add(canonicalJson(item));
    items.push(item);
  }
  return items;
}

export function buildObject(nodes: readonly JsonObject[], context: ContainerContext): JsonObject | undefined {
  const { random, document } = context;
  const generosity = context.isSparing && context.generosity === 1 ? 0 : context.generosity;
  const [low, high] = boundsOf(nodes, "minProperties", "maxProperties");
  const declared = new Set(nodes.flatMap((node) => entriesOf(node.properties).map(([key]) => key)));
  const required = new Set(nodes.flatMap((node) => asArray(node.required).map(String)));
  const dependencies = nodes.flatMap((node) => entriesOf(node.dependentRequired ?? node.dependencies));
  const nameSchemas = nodes.flatMap((node) => node.propertyNames ?? []);
  document.budget.spend(low + declared.size + required.size * (1 + dependencies.length));
  if (Math.max(low, required.size) > high) return undefined;

  const values = new Map<string, unknown>();
  const add = (key: string): boolean => {
    if (values.has(key)) return true;
    const own = nodes.flatMap((node) => document.propertySchemas(node, key));
    const value = context.part(orUnevaluated(own, nodes, "unevaluatedProperties"), key);
    if (value === undefined) return false;
    values.set(key, value);
    return dependencies.every(([name, needs]) => name !== key || asArray(needs).map(String).every(add));
  };

  for (const key of required) if (!add(key)) return undefined;
  for (const key of declared) if (values.size < high && random.next() < generosity) add(key);
  for (const key of low > 0 ? shuffled([...declared], random) : []) if (values.size < low) add(key);

  const patterns = nodes.flatMap((node) =>
    entriesOf(node.patternProperties).map(([pattern]) => ({ pattern })),
  );
  const isRecord =
    declared.size === 0 && (patterns.length > 0 || nodes.some((node) => node.additionalProperties));
  const size = Math.min(Math.max(low, isRecord && random.next() < generosity ? RECORD_KEYS : 0), high);
  const taken = new Set([...declared, ...values.keys()].map(canonicalJson));
  for (let tries = 0; values.size < size && tries < size + SPARE_KEY_TRIES; tries++) {
    const pattern = patterns.length > 0 ? [random.pick(patterns)] : [];
    const key = context.part([ANY_STRING, ...nameSchemas, ...pattern], "", taken);
    if (typeof key !== "string") break;
    taken.add(canonicalJson(key));
    add(key);
  }
  // In the schema's order, as a model writes them.
  const keys = [...new Set([...declared, ...values.keys()])].filter((key) => values.has(key));
  return Object.fromEntries(keys.map((key) => [key, values.get(key)]));
}

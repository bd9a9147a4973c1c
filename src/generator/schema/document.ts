import { unescape as unescapeUrl } from "node:querystring";
import { asArray } from "../../protocols/common/lenient.js";
import { isObject, type JsonObject } from "../../support/json.js";
import { type SchemaBudget, SchemaFault } from "./budget.js";

const HOLD_DATA = new Set(["const", "enum", "default", "examples", "example"]);
const HOLD_NAMES = new Set(["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"]);

/** A whole JSON Schema: its references and its patterns. Nothing is ever fetched. */
export class SchemaDocument {
  hasPatterns = false;
  private readonly targets = new Map<string, unknown>();
  private readonly patterns = new Map<string, RegExp>();

  constructor(
    private readonly root: unknown,
    readonly budget: SchemaBudget,
  ) {
    if (!isSchema(root)) throw new SchemaFault("is not an object");
    const references: string[] = [];
    this.survey(root, references);
    // Now, so that a broken reference is refused whichever branches the dice pick.
    for (const reference of references) this.resolve(reference);
  }

  resolve(reference: string): unknown {
    const target = this.targets.get(reference) ?? this.follow(reference);
    if (!isSchema(target)) {
      throw new SchemaFault(
        `has the $ref '${reference.slice(0, 200)}', which is not within the schema itself`,
      );
    }
    this.targets.set(reference, target);
    return target;
  }

  regExp(pattern: string): RegExp {
    // Python accepts escapes such as `\-` that Unicode mode does not.
    const compiled = this.patterns.get(pattern) ?? compile(pattern, "u") ?? compile(pattern, "");
    if (!compiled) throw new SchemaFault(`has the invalid pattern '${pattern.slice(0, 200)}'`);
    this.patterns.set(pattern, compiled);
    return compiled;
  }

  /** The schemas that `node` puts on the value of its property `key`. */
  propertySchemas(node: JsonObject, key: string): unknown[] {
    const { properties, patternProperties, additionalProperties } = node;
    const schemas = isObject(properties) && Object.hasOwn(properties, key) ? [properties[key]] : [];
    for (const [pattern, schema] of entriesOf(patternProperties)) {
      if (this.regExp(pattern).test(key)) schemas.push(schema);
    }
    return schemas.length === 0 && additionalProperties !== undefined ? [additionalProperties] : schemas;
  }

  private survey(schema: unknown, references: string[]): void {
    if (Array.isArray(schema)) for (const item of schema) this.survey(item, references);
    if (!isObject(schema)) return;
    this.budget.spend();
    if (typeof schema.$ref === "string") references.push(schema.$ref);
    if (typeof schema.$id === "string") this.targets.set(schema.$id, schema);
    if (typeof schema.$anchor === "string") this.targets.set(`#${schema.$anchor}`, schema);
    for (const [key, value] of Object.entries(schema)) {
      if (key === "pattern" || key === "patternProperties") this.hasPatterns = true;
      if (HOLD_DATA.has(key)) continue;
      this.survey(HOLD_NAMES.has(key) && isObject(value) ? Object.values(value) : value, references);
    }
  }

  private follow(reference: string): unknown {
    const [, base, pointer] = /^([^#]*)#(\/.*)?$/s.exec(reference) ?? [];
    if (base === undefined) return undefined;
    let target = base === "" ? this.root : this.targets.get(base);
    for (const step of pointer?.split("/").slice(1) ?? []) {
      const key = unescapeUrl(step).replaceAll("~1", "/").replaceAll("~0", "~");
      if (typeof target !== "object" || target === null || !Object.hasOwn(target, key)) return undefined;
      // The survey skips data, so a schema kept there may hold patterns that it has not seen.
      if (HOLD_DATA.has(key)) this.hasPatterns = true;
      target = (target as JsonObject)[key];
    }
    return target;
  }
}

function compile(pattern: string, flags: string): RegExp | undefined {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return undefined;
  }
}

function isSchema(value: unknown): boolean {
  return isObject(value) || typeof value === "boolean";
}

export function entriesOf(value: unknown): [string, unknown][] {
  return isObject(value) ? Object.entries(value) : [];
}

/** The schemas of a tuple's places, in the current spelling or the older one. */
export function tupleOf(node: JsonObject): readonly unknown[] {
  return asArray(node.prefixItems ?? node.items);
}

export function itemSchema(node: JsonObject, index: number): unknown {
  return tupleOf(node)[index] ?? (Array.isArray(node.items) ? node.additionalItems : node.items);
}

/** The tightest of the bounds that `nodes` set with these two keywords. */
export function boundsOf(nodes: readonly JsonObject[], least: string, most: string): [number, number] {
  let low = 0;
  let high = Number.POSITIVE_INFINITY;
  for (const node of nodes) {
    if (typeof node[least] === "number") low = Math.max(low, Math.ceil(node[least]));
    if (typeof node[most] === "number") high = Math.min(high, Math.floor(node[most]));
  }
  return [low, high];
}

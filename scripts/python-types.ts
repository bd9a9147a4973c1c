// The Python client's types and field names, from the schemas that the server checks with.
import * as z from "zod";
import { requestRecordSchema } from "../src/control/request-record.js";
import { newScopeSchema } from "../src/control/scope-routes.js";
import { faultSchema } from "../src/faults/index.js";
import { cannedReplySchema } from "../src/generator/canned-reply.js";
import { conditionsSchema } from "../src/scopes/conditions.js";
import { aimSchema } from "../src/scopes/fault-queue.js";
import { ruleSchema } from "../src/scopes/rule.js";
import { scopeSettingsSchema } from "../src/scopes/settings.js";
import { httpReplySchema } from "../src/sources/emulated/http-reply.js";
import { jsonSchemaOf } from "../src/support/json-schema.js";

interface Schema {
  readonly type?: string | string[];
  readonly const?: unknown;
  readonly enum?: unknown[];
  readonly anyOf?: Schema[];
  readonly oneOf?: Schema[];
  readonly not?: object;
  readonly items?: Schema | false;
  readonly properties?: Record<string, Schema>;
  readonly required?: string[];
  readonly additionalProperties?: Schema | boolean;
  readonly description?: string;
}

interface Fields {
  [name: string]: Fields;
}

const HEADER = `# Generated: \`npx vitest run test/schemas.test.ts --update\` writes it anew.
# fmt: off
# ruff: noqa
`;
const SIMPLE: Record<string, string> = {
  string: "str",
  integer: "int",
  number: "float",
  boolean: "bool",
  null: "None",
};
const KEYWORDS = new Set(
  "and as assert async await break class continue def del elif else except finally for from global if import in is lambda nonlocal not or pass raise return try while with yield".split(
    " ",
  ),
);

const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const pascalCase = (name: string): string =>
  name.replace(/(?:^|[\W_]+)(\w)/g, (_, letter) => letter.toUpperCase());
const literal = (value: unknown): string =>
  value === null ? "None" : typeof value === "boolean" ? pascalCase(`${value}`) : JSON.stringify(value);
const membersOf = (schema: Schema): Schema[] =>
  (schema.anyOf ?? schema.oneOf)?.flatMap(membersOf) ?? [schema];
const valuesOf = ({ additionalProperties: values }: Schema): Schema =>
  typeof values === "object" ? values : {};

/** Writes each kind of object once, as a `TypedDict`. */
class Declarations {
  readonly lines: string[] = [];
  private readonly names = new Map<string, string>();

  /** What the server sends is a plain list or dict. What it is given may be any sequence or mapping. */
  typeOf(schema: Schema, name: string, isSent = false): string {
    const types = membersOf(schema).flatMap((member) =>
      member.not ? [] : this.memberType(member, name, isSent),
    );
    const distinct = [...new Set(types)];
    return distinct.includes("Any") ? "Any" : distinct.join(" | ");
  }

  private memberType(schema: Schema, name: string, isSent: boolean): string | string[] {
    const { type, properties } = schema;
    const values = "const" in schema ? [schema.const] : schema.enum;
    if (values) return `Literal[${values.map(literal).join(", ")}]`;
    if (type === "array") {
      const item = this.typeOf(schema.items || {}, name.replace(/s$/, ""), isSent);
      return `${isSent ? "list" : "Sequence"}[${item}]`;
    }
    if (type !== "object") return [type ?? "any"].flat().map((one) => SIMPLE[one] ?? "Any");
    if (!properties || Object.keys(properties).length === 0) {
      const value = this.typeOf(valuesOf(schema), name.replace(/s$/, ""), isSent);
      return isSent
        ? `dict[str, ${value}]`
        : [`Mapping[str, ${value}]`, ...(value === "Any" ? ["Model"] : [])];
    }
    // Only a config file may name a file.
    if (properties.$file) return [];
    if (properties.$base64) return "bytes";
    if (properties.regex) return ["Pattern[str]", this.declare(schema, "Regex", isSent)];
    const kind = properties.type?.const;
    return this.declare(schema, typeof kind === "string" ? pascalCase(kind) + name : name, isSent);
  }

  private declare({ properties = {}, required = [] }: Schema, wanted: string, isSent: boolean): string {
    const key = JSON.stringify([properties, required, isSent]);
    const known = this.names.get(key);
    if (known) return known;
    let name = wanted;
    for (let count = 2; [...this.names.values()].includes(name); count++) name = wanted + count;
    this.names.set(key, name);
    const fields = Object.entries(properties).flatMap(([field, schema]) => {
      const type = this.typeOf(schema, (isSent ? "Logged" : "") + pascalCase(field), isSent);
      const spellings = [...new Set([snakeCase(field), field])];
      // Where either spelling will do, neither can be required.
      const isRequired = required.includes(field) && (isSent || spellings.length === 1);
      return spellings.map((spelt) => ({
        spelt,
        type: isRequired ? `Required[${type}]` : type,
        about: schema.description,
      }));
    });
    if (fields.some(({ spelt }) => KEYWORDS.has(spelt) || !/^\w+$/.test(spelt))) {
      const pairs = fields.map(({ spelt, type }) => `    ${literal(spelt)}: ${literal(type)},`);
      this.lines.push(`${name} = TypedDict("${name}", {`, ...pairs, "}, total=False)", "", "");
      return name;
    }
    const lines = fields.flatMap(({ spelt, type, about }) => [
      `${spelt}: ${type}`,
      ...(about ? [literal(about)] : []),
    ]);
    this.lines.push(`class ${name}(TypedDict, total=False):`, ...lines.map((line) => `    ${line}`), "", "");
    return name;
  }
}

export function pythonTypes(): string {
  const declarations = new Declarations();
  const typeOf = (schema: z.ZodType, name: string, isSent = false): string =>
    declarations.typeOf(jsonSchemaOf(schema), name, isSent);
  const kinds = z.enum(faultSchema().options.map(({ shape }) => shape.type.value));
  const aliases = {
    Fault: typeOf(faultSchema().or(kinds), "Fault"),
    Reply: `str | bytes | Model | ${typeOf(cannedReplySchema(), "CannedReply")} | ${typeOf(httpReplySchema(), "HttpReply")}`,
    When: `str | Pattern[str] | ${typeOf(conditionsSchema(), "Conditions")} | Regex`,
  };
  typeOf(conditionsSchema().extend(aimSchema().shape), "Aim");
  typeOf(scopeSettingsSchema(), "Settings");
  typeOf(newScopeSchema(), "ScopeOptions");
  typeOf(requestRecordSchema(), "LoggedRequest", true);
  typeOf(ruleSchema().omit({ when: true, reply: true, script: true, faults: true }), "RuleLimits");
  return `${HEADER}"""Replies, faults, conditions, settings and logged requests. A key has either spelling."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from re import Pattern
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol, TypeAlias, TypedDict

if TYPE_CHECKING:
    from typing_extensions import Required


class PydanticModel(Protocol):
    def model_dump(self) -> Any: ...


class Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


Model: TypeAlias = PydanticModel | Dataclass


${declarations.lines.join("\n")}
${Object.entries(aliases)
  .map(([name, type]) => `${name}: TypeAlias = ${type}`)
  .join("\n")}


class Rule(RuleLimits, total=False):
    when: When
    reply: Reply
    script: Sequence[Reply]
    faults: Sequence[Fault]
`;
}

/** The fields that have two spellings, or hold one that has. */
function fieldsOf(schemas: Schema[]): Fields {
  const members = schemas.flatMap(membersOf).flatMap((one) => (one.items ? membersOf(one.items) : one));
  const entries = members.flatMap((one) => Object.entries(one.properties ?? { "*": valuesOf(one) }));
  const fields: Fields = {};
  for (const name of new Set(entries.map(([one]) => one))) {
    const inner = entries.flatMap(([one, schema]) =>
      one === name && Object.keys(schema).length > 0 ? [schema] : [],
    );
    const below = inner.length > 0 ? fieldsOf(inner) : {};
    if (snakeCase(name) !== name || Object.keys(below).length > 0) fields[name] = below;
  }
  return fields;
}

export function pythonFields(): string {
  const roots = {
    FAULT: faultSchema(),
    RULE: ruleSchema(),
    SETTINGS: scopeSettingsSchema(),
    LOGGED_REQUEST: requestRecordSchema(),
  };
  const tables = Object.entries(roots).map(
    ([name, schema]) => `${name}: Fields = ${JSON.stringify(fieldsOf([jsonSchemaOf(schema)]), null, 4)}\n`,
  );
  return `${HEADER}"""The fields that have a snake_case spelling too."""\n\nfrom .data import Fields\n\n${tables.join("\n")}`;
}

// `parameters` and `responseSchema` are Google's subset of OpenAPI, and not JSON Schema.
import { isObject, type JsonObject, mapStrings, mapValues } from "../../support/json.js";
import { asArray, asObject } from "../common/lenient.js";
import { fieldsOf, numberOf } from "./fields.js";

/** Clients that are generated from the protobuf files send a type by its number, from 1. */
const TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"];
const BOUND = /^(?:min|max)(?:imum|Items|Length|Properties)$/;
/** The keywords of JSON Schema that the Gemini API is known to refuse here. */
const UNKNOWN_KEYWORDS =
  `$schema $id $defs $ref definitions additionalProperties patternProperties propertyNames const
  examples exclusiveMinimum exclusiveMaximum multipleOf uniqueItems`.split(/\s+/);

/** A JSON Schema may name its types in capitals too, as Gemini CLI does. */
export function withPlainTypes(schema: unknown): unknown {
  return mapStrings(schema, (text, key) =>
    key === "type" && TYPES.includes(text.toLowerCase()) ? text.toLowerCase() : text,
  );
}

export function toJsonSchema(given: unknown): unknown {
  if (!isObject(given)) return given;
  const { type, properties, items, anyOf, ref, defs, ...rest } = fieldsOf(given);
  const schema: JsonObject = { ...rest };
  for (const name of Object.keys(rest)) if (BOUND.test(name)) schema[name] = numberOf(rest[name]);
  const typeName = typeof type === "number" ? TYPES[type - 1] : type;
  if (typeName && typeName !== "TYPE_UNSPECIFIED")
    schema.type = typeof typeName === "string" ? typeName.toLowerCase() : typeName;
  if (properties) schema.properties = mapValues(asObject(properties), toJsonSchema);
  if (items) schema.items = toJsonSchema(items);
  if (anyOf) schema.anyOf = asArray(anyOf).map(toJsonSchema);
  if (defs) schema.$defs = mapValues(asObject(defs), toJsonSchema);
  if (typeof ref === "string") schema.$ref = ref.replace("#/defs/", "#/$defs/");
  // The values of an enum are always written as strings.
  if (schema.enum && (schema.type === "integer" || schema.type === "number")) {
    schema.enum = asArray(schema.enum).map(numberOf);
  }
  return schema;
}

/** The first keyword that the Gemini API would refuse, and where, as its errors give a place. */
export function findUnknownKeyword(
  given: unknown,
  path: string,
): [keyword: string, path: string, reason?: string] | undefined {
  const schema = fieldsOf(given);
  const keyword = UNKNOWN_KEYWORDS.find((name) => name in schema);
  if (keyword) return [keyword, path];
  if (Array.isArray(schema.type)) return ["type", path, "Proto field is not repeating, cannot start list."];
  const children = [
    ...Object.values(asObject(schema.properties)).map((child, at) => [child, `properties[${at}].value`]),
    ...asArray(schema.anyOf).map((child, at) => [child, `any_of[${at}]`]),
    ...(schema.items ? [[schema.items, "items"]] : []),
  ];
  for (const [child, step] of children) {
    const found = findUnknownKeyword(child, `${path}.${step}`);
    if (found) return found;
  }
  return undefined;
}

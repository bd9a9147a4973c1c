import { isObject, type JsonObject } from "../../../support/json.js";
import { asArray, asObject } from "../../common/lenient.js";
import { findInSchema, hasType, malformation } from "../../common/schema-walk.js";
import { quotable } from "../../common/shape-wording.js";
import { reject } from "../../common/validation.js";

const NOT_PERMITTED = new Set(
  `oneOf allOf not if then else dependentRequired dependentSchemas uniqueItems contains minContains maxContains
  propertyNames minProperties maxProperties unevaluatedItems unevaluatedProperties`.split(/\s+/),
);
const FORMATS = new Set<unknown>([
  "date-time",
  "time",
  "date",
  "duration",
  "email",
  "hostname",
  "ipv4",
  "ipv6",
  "uuid",
]);
const MOST_PROPERTIES = 5000;
const MOST_ENUM_VALUES = 1000;

function anySchemaFault(node: JsonObject): string | undefined {
  return hasType(node, "array") && node.items === undefined
    ? "array schema missing items"
    : malformation(node);
}

function strictObjectFault({ additionalProperties, properties, required }: JsonObject): string | undefined {
  if (additionalProperties !== false)
    return "'additionalProperties' is required to be supplied and to be false";
  const rule = "'required' is required to be supplied and to be an array including every key in properties.";
  const names = new Set(asArray(required));
  const missing = Object.keys(asObject(properties)).find((name) => !names.delete(name));
  if (missing !== undefined) return `${rule} Missing '${quotable(missing)}'`;
  return names.size > 0 ? `${rule} Extra required key '${quotable([...names][0])}' supplied` : undefined;
}

function strictFault(node: JsonObject): string | undefined {
  const keywords = Object.keys(node);
  const refused = keywords.find((keyword) => NOT_PERMITTED.has(keyword));
  if (refused) return `'${refused}' is not permitted`;
  if (node.$ref !== undefined) {
    const sibling = keywords.find((keyword) => !keyword.startsWith("$"));
    return sibling && `$ref cannot have keywords {'${quotable(sibling)}'}`;
  }
  if ((node.type ?? node.anyOf ?? node.enum ?? node.const) === undefined)
    return "schema must have a 'type' key";
  if (hasType(node, "string") && node.format !== undefined && !FORMATS.has(node.format)) {
    return `'${quotable(node.format)}' is not a valid format`;
  }
  return anySchemaFault(node) ?? (hasType(node, "object") ? strictObjectFault(node) : undefined);
}

/** A judge that also keeps count of what a strict schema may have only so much of. */
function strictJudge(): (node: JsonObject) => string | undefined {
  let properties = 0;
  let values = 0;
  return (node) => {
    properties += Object.keys(asObject(node.properties)).length;
    values += asArray(node.enum).length;
    if (properties > MOST_PROPERTIES) return `${properties} parameters exceeds limit of ${MOST_PROPERTIES}`;
    if (values <= MOST_ENUM_VALUES) return strictFault(node);
    return `Expected at most ${MOST_ENUM_VALUES} enum values in total within a single schema when using structured outputs, but received ${values}`;
  };
}

function faultIn(schema: JsonObject, isStrict: boolean, isFunction: boolean): string | undefined {
  const isUnion = (schema.anyOf ?? schema.oneOf ?? schema.allOf) !== undefined;
  if (schema.type === undefined ? isUnion : !hasType(schema, "object")) {
    return `schema must be a JSON Schema of 'type: "object"', got 'type: "${quotable(schema.type ?? "None")}"'`;
  }
  if (isUnion && (isFunction || isStrict)) {
    return "schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level";
  }
  if (!isStrict && !isFunction) return undefined;
  const found = isStrict
    ? findInSchema(schema, strictJudge())
    : findInSchema({ properties: schema.properties }, anySchemaFault);
  // The path is written as a Python tuple.
  const tuple = found?.path.map((step) => `'${quotable(step)}'`).join(", ");
  return found && `In context=(${tuple}${found.path.length === 1 ? "," : ""}), ${found.message}`;
}

export function checkFunctionSchema({ name, parameters, strict }: JsonObject, param: string): void {
  const fault =
    isObject(parameters) && Object.keys(parameters).length > 0 && faultIn(parameters, strict === true, true);
  if (fault)
    reject(
      `Invalid schema for function '${quotable(name)}': ${fault}.`,
      param,
      "invalid_function_parameters",
    );
}

export function checkOutputSchema({ name, schema, strict }: JsonObject, param: string, code?: string): void {
  const fault = isObject(schema) && faultIn(schema, strict === true, false);
  if (fault) reject(`Invalid schema for response_format '${quotable(name)}': ${fault}.`, param, code);
}

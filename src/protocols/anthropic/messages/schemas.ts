import type { JsonObject } from "../../../support/json.js";
import { asObject, objectsIn } from "../../common/lenient.js";
import { findInSchema, hasType, malformation } from "../../common/schema-walk.js";
import { reject } from "../../common/validation.js";

const PROPERTY_KEY = /^[a-zA-Z0-9_.-]{1,64}$/;
/** What structured output cannot enforce, by type. */
const UNSUPPORTED = Object.entries({
  integer: ["exclusiveMaximum", "exclusiveMinimum", "maximum", "minimum", "multipleOf"],
  number: ["exclusiveMaximum", "exclusiveMinimum", "maximum", "minimum", "multipleOf"],
  array: ["maxItems"],
  object: ["propertyNames"],
});

function strictFault(node: JsonObject): string | undefined {
  if (hasType(node, "object") && node.additionalProperties !== false) {
    return "For 'object' type, 'additionalProperties' must be explicitly set to false";
  }
  if (typeof node.minItems === "number" && node.minItems > 1) {
    return `For 'array' type, 'minItems' values other than 0 or 1 are not supported (got: ${node.minItems})`;
  }
  for (const [type, keywords] of UNSUPPORTED) {
    const used = hasType(node, type) ? keywords.filter((keyword) => keyword in node) : [];
    if (used.length === 1) return `For '${type}' type, property '${used[0]}' is not supported`;
    if (used.length > 1) return `For '${type}' type, properties ${used.join(", ")} are not supported`;
  }
  return undefined;
}

function toolFault({ input_schema, strict }: JsonObject): string | undefined {
  const schema = asObject(input_schema);
  if (schema.oneOf ?? schema.allOf ?? schema.anyOf) {
    return ".input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level";
  }
  if (!Object.keys(asObject(schema.properties)).every((key) => PROPERTY_KEY.test(key))) {
    return `.input_schema.properties: Property keys should match pattern '${PROPERTY_KEY.source}'`;
  }
  if (findInSchema(schema, malformation)) {
    return ".input_schema: JSON schema is invalid. It must match JSON Schema draft 2020-12";
  }
  const found = strict === true ? findInSchema(schema, strictFault) : undefined;
  return found && `: ${found.message}`;
}

/** The checks on tools and output formats that only Anthropic is known to make. */
export function checkSchemas({ tools, output_config, output_format }: JsonObject): void {
  const names = new Set<unknown>();
  for (const [index, tool] of objectsIn(tools).entries()) {
    if (tool.name !== undefined && names.has(tool.name)) reject("tools: Tool names must be unique.");
    names.add(tool.name);
    const fault = toolFault(tool);
    if (fault) reject(`tools.${index}.custom${fault}`);
  }
  const { format } = asObject(output_config);
  const found = findInSchema(asObject(format ?? output_format).schema, strictFault);
  if (found) reject(`${format ? "output_config.format" : "output_format"}.schema: ${found.message}`);
}

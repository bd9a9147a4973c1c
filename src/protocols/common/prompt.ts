import type { JsonObject } from "../../core/json.js";
import type { Prompt, Tool, Turn } from "../../core/prompt.js";
import { asArray, asObject, asString, objectsIn } from "./lenient.js";

/** The text of a message's content, which is a string or a list of parts. */
export function contentText(content: unknown): string {
  if (typeof content === "string") return content;
  return objectsIn(content)
    .map((part) => asString(part.text) ?? asString(part.refusal))
    .filter(Boolean)
    .join("\n");
}

export function roleOf(role: unknown): Turn["role"] {
  if (role === "system" || role === "developer") return "system";
  if (role === "tool" || role === "function") return "tool";
  return role === "assistant" ? "assistant" : "user";
}

/** The function tools of a request. `definitionOf` returns nothing for a tool of another kind. */
export function readTools(
  tools: unknown,
  definitionOf: (tool: JsonObject) => unknown,
  schemaPath: "function.parameters" | "parameters" | "input_schema",
): Tool[] {
  return asArray(tools).flatMap((tool, index) => {
    const { name, description, parameters, input_schema } = asObject(definitionOf(asObject(tool)));
    if (typeof name !== "string") return [];
    return {
      name,
      description: asString(description),
      parameters: parameters ?? input_schema ?? { type: "object", properties: {} },
      param: `tools[${index}].${schemaPath}`,
    };
  });
}

/** The tools and choice of an OpenAI request, whose `allowed_tools` narrows both. */
export function applyToolChoice(
  tools: Tool[],
  choice: unknown,
  nameOf: (reference: JsonObject) => unknown,
): Pick<Prompt, "tools" | "toolChoice"> {
  if (choice === "none" || choice === "required") return { tools, toolChoice: choice };
  const fields = asObject(choice);
  if (fields.type === "allowed_tools") {
    const { mode, tools: allowed } = asObject(fields.allowed_tools ?? fields);
    const names = new Set(objectsIn(allowed).map(nameOf));
    const toolChoice = mode === "required" ? mode : "auto";
    return { tools: tools.filter(({ name }) => names.has(name)), toolChoice };
  }
  const name = fields.type === "function" ? asString(nameOf(fields)) : undefined;
  return { tools, toolChoice: name === undefined ? "auto" : { name } };
}

export function readJsonFormat(
  type: unknown,
  schema: unknown,
  param: string,
  schemaPath: string,
): Prompt["json"] {
  if (type !== "json_schema" && type !== "json_object") return undefined;
  return type === "json_schema" && schema != null ? { schema, param: `${param}.${schemaPath}` } : { param };
}

export function readEffort(effort: unknown): string | undefined {
  return effort === "none" ? undefined : asString(effort);
}

export function readStop(stop: unknown): string[] {
  const sequences = Array.isArray(stop) ? stop : [stop];
  return sequences.filter((sequence) => typeof sequence === "string" && sequence !== "");
}

export function readCount(value: unknown): number | undefined {
  return Number.isInteger(value) && (value as number) >= 0 ? (value as number) : undefined;
}

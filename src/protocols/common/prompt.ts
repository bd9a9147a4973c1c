import type { Attachment, Message, Prompt, Tool, ToolCall } from "../../core/prompt.js";
import type { JsonObject } from "../../support/json.js";
import { stringifyExact } from "../../support/json-text.js";
import { asArray, asObject, asString, objectsIn } from "./lenient.js";

/** The text of a message's content, which is a string or a list of parts. */
export function contentText(content: unknown): string {
  if (typeof content === "string") return content;
  return objectsIn(content)
    .map((part) => asString(part.text) ?? asString(part.refusal))
    .filter(Boolean)
    .join("\n");
}

const LABEL_CHARS = 200;
const ATTACHMENT_TYPES = new Map<unknown, Attachment["type"]>([
  ["image", "image"],
  ["image_url", "image"],
  ["input_image", "image"],
  ["input_audio", "audio"],
  ["file", "file"],
  ["input_file", "file"],
  ["document", "file"],
]);

function labelOf(part: JsonObject): string | undefined {
  const fields = { ...part, ...asObject(part.source ?? part[part.type as string]) };
  const { filename, title, file_id, url, image_url, file_url, media_type, format } = fields;
  const label = asString(
    filename ?? title ?? file_id ?? url ?? image_url ?? file_url ?? media_type ?? format,
  );
  return label?.slice(0, LABEL_CHARS).replace(/^data:([^;,]*).*/s, "$1");
}

/** The parts of a message's content that are not text, if it has any. */
export function attachmentsIn(content: unknown): Attachment[] | undefined {
  let attachments: Attachment[] | undefined;
  for (const part of asArray(content)) {
    const type = ATTACHMENT_TYPES.get(asObject(part).type);
    if (!type) continue;
    attachments ??= [];
    attachments.push({ type, label: labelOf(part as JsonObject) });
  }
  return attachments;
}

/** What kind of attachment has this media type. */
export function mediumOf(mediaType: unknown): Attachment["type"] {
  return (
    (["image", "audio", "video"] as const).find((name) => asString(mediaType)?.startsWith(name)) ?? "file"
  );
}

/** A call whose arguments are an object in the request. */
export function toolCallOf(id: unknown, name: unknown, input: unknown): ToolCall {
  return { id: asString(id) ?? "", name: asString(name) ?? "", arguments: stringifyExact(input ?? {}) };
}

/** A prompt that offers no tools and sets no limits. */
export function barePrompt({ model }: JsonObject, messages: readonly Message[]): Prompt {
  return {
    model: asString(model) ?? "",
    messages,
    fileBytes: 0,
    tools: [],
    toolChoice: "auto",
    parallelToolCalls: true,
    json: undefined,
    maxTokens: undefined,
    stop: [],
    choices: 1,
    effort: undefined,
  };
}

export function roleOf(role: unknown): Message["role"] {
  if (role === "system" || role === "developer") return "system";
  if (role === "tool" || role === "function") return "tool";
  return role === "assistant" ? "assistant" : "user";
}

/** `param` is where its schema stands in the request. */
export function functionTool(definition: unknown, param: string): Tool[] {
  const { name, description, parameters, input_schema } = asObject(definition);
  if (typeof name !== "string") return [];
  const schema = parameters ?? input_schema ?? { type: "object", properties: {} };
  return [{ name, description: asString(description), parameters: schema, param }];
}

/** A grammar's regular expression is Rust's. One that JavaScript cannot read is left out. */
function wholePattern(definition: string): string | undefined {
  try {
    return new RegExp(`^(?:${definition.replaceAll("(?P<", "(?<")})$`).source;
  } catch {
    return undefined;
  }
}

/** One of OpenAI's `custom` tools. A regular expression is followed, but not a Lark grammar. */
export function freeformTool(definition: unknown, param: string): Tool[] {
  const { name, description, format } = asObject(definition);
  if (typeof name !== "string") return [];
  const grammar = asObject(asObject(format).grammar ?? format);
  const pattern = grammar.syntax === "regex" ? wholePattern(asString(grammar.definition) ?? "") : undefined;
  return [
    {
      name,
      description: asString(description),
      parameters: { type: "string", pattern },
      param,
      kind: "freeform",
    },
  ];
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
  const name = fields.type === "function" || fields.type === "custom" ? asString(nameOf(fields)) : undefined;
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

export function systemMessages(text: unknown): Message[] {
  return typeof text === "string" && text ? [{ role: "system", text }] : [];
}

/** A call that a request repeats, in a format that holds its input as text. */
export function textCallOf(id: unknown, name: unknown, input: unknown): ToolCall {
  return { id: asString(id) ?? "", name: asString(name) ?? "", arguments: asString(input) ?? "" };
}

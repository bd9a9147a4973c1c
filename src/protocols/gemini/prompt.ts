import type { Attachment, Message, Prompt, Tool } from "../../core/prompt.js";
import type { JsonObject } from "../../support/json.js";
import { stringifyExact } from "../../support/json-text.js";
import { asArray, asObject, asString } from "../common/lenient.js";
import { contentText, mediumOf, readCount, readStop, toolCallOf } from "../common/prompt.js";
import { fieldsOf, listOf, numberOf } from "./fields.js";
import { hostedTools } from "./hosted.js";
import { readOutputs } from "./media.js";
import { toJsonSchema, withPlainTypes } from "./schema.js";

export const MOST_CANDIDATES = 8;
/** Asks for one value of an enum, as bare text. */
export const ENUM_TYPE = "text/x.enum";

function attachmentOf(part: JsonObject): Attachment[] {
  if (!part.inlineData && !part.fileData) return [];
  const { mimeType, fileUri, displayName } = fieldsOf(part.inlineData ?? part.fileData);
  const type = mediumOf(mimeType);
  return [{ type, label: asString(displayName ?? fileUri ?? mimeType) }];
}

/** Text, or a list of parts that hold nothing else. */
function textOnly(value: unknown): string {
  const isText = (part: unknown): boolean =>
    Object.keys(asObject(part)).every((key) => key === "text" || key === "type");
  return asArray(value).every(isText) ? contentText(value) : "";
}

/** A result is always an object. The SDKs wrap a tool's own value in one of these fields, and may name the tool beside it. */
function resultMessage(result: unknown): Message {
  const { id, name, response } = asObject(result);
  const { output, result: value, content, error } = asObject(response);
  const isWrapped =
    Object.entries(asObject(response)).filter(([key, item]) => key !== "name" || item !== name).length === 1;
  const inner = isWrapped ? (output ?? value ?? content ?? error) : undefined;
  const text = textOnly(inner) || stringifyExact(response ?? {});
  return {
    role: "tool",
    text,
    name: asString(name),
    callId: asString(id),
    isError: error ? true : undefined,
  };
}

function messagesOf(content: JsonObject): Message[] {
  const parts = listOf(content.parts);
  const results = parts.flatMap(({ functionResponse: result }) => (result ? resultMessage(result) : []));
  const toolCalls = parts.flatMap(({ functionCall: call }) => {
    const { id, name, args = {} } = asObject(call);
    return call ? toolCallOf(id, name, args) : [];
  });
  const attachments = parts.flatMap(attachmentOf);
  const text = contentText(parts.filter(({ thought }) => !thought));
  if (results.length > 0 && !text && attachments.length === 0) return results;
  return [
    ...results,
    {
      role: isModel(content) ? "assistant" : "user",
      text,
      reasoning: contentText(parts.filter(({ thought }) => thought)) || undefined,
      attachments: attachments.length > 0 ? attachments : undefined,
      toolCalls: toolCalls.length > 0 ? toolCalls : undefined,
    },
  ];
}

export function isModel({ role }: JsonObject): boolean {
  return /^(?:model|assistant)$/i.test(asString(role) ?? "");
}

function textFileBytes(contents: readonly JsonObject[]): number {
  let bytes = 0;
  for (const { inlineData } of contents.flatMap(({ parts }) => listOf(parts))) {
    const { mimeType, data } = fieldsOf(inlineData);
    if (asString(mimeType)?.startsWith("text/")) bytes += Buffer.byteLength(asString(data) ?? "", "base64");
  }
  return bytes;
}

function readTools(tools: unknown): Tool[] {
  return listOf(tools).flatMap(({ functionDeclarations }, group) =>
    listOf(functionDeclarations).map(({ name, description, parameters, parametersJsonSchema }, index) => ({
      name: asString(name) ?? "",
      description: asString(description),
      parameters: withPlainTypes(parametersJsonSchema) ??
        toJsonSchema(parameters) ?? { type: "object", properties: {} },
      param: `tools[${group}].functionDeclarations[${index}].parameters${parametersJsonSchema ? "JsonSchema" : ""}`,
    })),
  );
}

function applyToolConfig(tools: Tool[], config: unknown): Pick<Prompt, "tools" | "toolChoice"> {
  const { mode, allowedFunctionNames } = fieldsOf(fieldsOf(config).functionCallingConfig);
  const allowed = new Set(asArray(allowedFunctionNames));
  const choice = asString(mode)?.toUpperCase();
  const offered = allowed.size > 0 ? tools.filter(({ name }) => allowed.has(name)) : tools;
  if (choice === "NONE") return { tools, toolChoice: "none" };
  return { tools: offered, toolChoice: choice === "ANY" && offered.length > 0 ? "required" : "auto" };
}

function readJson({ responseMimeType, responseSchema, responseJsonSchema }: JsonObject): Prompt["json"] {
  if (responseMimeType !== "application/json" && responseMimeType !== ENUM_TYPE) return undefined;
  if (responseJsonSchema)
    return { schema: withPlainTypes(responseJsonSchema), param: "generationConfig.responseJsonSchema" };
  const param = "generationConfig.responseSchema";
  return responseSchema ? { schema: toJsonSchema(responseSchema), param } : { param };
}

/** A model's thoughts reach the client only on request. */
function readThinking({
  includeThoughts,
  thinkingLevel,
  thinkingBudget,
}: JsonObject): Pick<Prompt, "effort" | "hidesReasoning"> {
  const usual = includeThoughts === true || thinkingBudget != null ? "medium" : undefined;
  const effort = numberOf(thinkingBudget) === 0 ? "none" : (asString(thinkingLevel)?.toLowerCase() ?? usual);
  return { effort, hidesReasoning: includeThoughts !== true };
}

export function readPrompt(body: JsonObject): Prompt {
  const request = fieldsOf(body);
  const config = fieldsOf(request.generationConfig);
  const contents = listOf(request.contents);
  const system = contentText(listOf(asObject(request.systemInstruction).parts));
  const messages = contents.flatMap(messagesOf);
  const { tools, toolChoice } = applyToolConfig(readTools(request.tools), request.toolConfig);
  return {
    model: asString(request.model) ?? "",
    messages: system ? [{ role: "system", text: system }, ...messages] : messages,
    fileBytes: textFileBytes(contents),
    tools: tools.concat(hostedTools(request.tools)),
    toolChoice,
    ...readOutputs(config, request.model),
    parallelToolCalls: true,
    json: readJson(config),
    maxTokens: readCount(numberOf(config.maxOutputTokens)) || undefined,
    stop: readStop(config.stopSequences),
    choices: Math.min(readCount(numberOf(config.candidateCount)) || 1, MOST_CANDIDATES),
    ...readThinking(fieldsOf(config.thinkingConfig)),
  };
}

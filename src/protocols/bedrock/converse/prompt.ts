import {
  type Attachment,
  type Message,
  type Prompt,
  type Tool,
  withToolNames,
} from "../../../core/prompt.js";
import { isObject, type JsonObject, tryParse } from "../../../support/json.js";
import { stringifyExact } from "../../../support/json-text.js";
import { asArray, asObject, asString, objectsIn } from "../../common/lenient.js";
import { contentText, readCount, readEffort, readStop, roleOf, toolCallOf } from "../../common/prompt.js";
import { readDocuments, systemTools } from "./hosted.js";
import { callIn, reasoningIn } from "./plain.js";

const ATTACHMENTS = { image: "image", audio: "audio", video: "video", document: "file" } as const;
const TEXT_FILE = /^(?:txt|md|csv|html)$/;

function textOf({ text, json, guardContent, citationsContent, searchResult }: JsonObject): string {
  if (json !== undefined) return stringifyExact(json);
  const guarded = asObject(asObject(guardContent).text).text;
  return asString(text ?? guarded) ?? contentText(asObject(citationsContent ?? searchResult).content);
}

function attachmentsOf(block: JsonObject): Attachment[] {
  return Object.entries(ATTACHMENTS).flatMap(([field, type]) => {
    const { name, format } = asObject(block[field]);
    return block[field] ? [{ type, label: asString(name ?? format) }] : [];
  });
}

export function readContent(content: unknown): Pick<Message, "text" | "attachments"> {
  const blocks = objectsIn(content);
  const attachments = blocks.flatMap(attachmentsOf);
  return {
    text: blocks.map(textOf).filter(Boolean).join("\n"),
    ...(attachments.length > 0 && { attachments }),
  };
}

function readMessage({ role, content }: JsonObject): Message[] {
  const blocks = objectsIn(content);
  // The result of a tool that the provider ran stands in the assistant's own message.
  const results = objectsIn(role === "assistant" ? [] : blocks.map((block) => block.toolResult)).map(
    (result): Message => ({
      role: "tool",
      ...readContent(result.content),
      callId: asString(result.toolUseId) ?? "",
      ...(result.status === "error" && { isError: true }),
    }),
  );
  const toolCalls = objectsIn(blocks.map(callIn)).map(({ toolUseId, name, input }) => {
    return toolCallOf(toolUseId, name, input);
  });
  const thoughts = blocks.filter((block) => block.reasoningContent).map(reasoningIn);
  const message: Message = {
    role: roleOf(role),
    ...readContent(blocks),
    ...(toolCalls.length > 0 && { toolCalls }),
    ...(thoughts.length > 0 && { reasoning: contentText(thoughts) }),
  };
  return results.length > 0 && !message.text && !message.attachments ? results : [...results, message];
}

function textFileBytes({ document }: JsonObject): number {
  const { format, source } = asObject(document);
  const { text, content, bytes } = asObject(source);
  if (TEXT_FILE.test(asString(format) ?? "") && typeof bytes === "string")
    return Buffer.byteLength(bytes, "base64");
  return Buffer.byteLength(contentText(text ?? content));
}

function readTools(tools: unknown): Tool[] {
  return asArray(tools).flatMap((tool, index) => {
    const { name, description, inputSchema } = asObject(asObject(tool).toolSpec);
    if (typeof name !== "string") return [];
    const param = `toolConfig.tools[${index}].toolSpec.inputSchema.json`;
    return { name, description: asString(description), parameters: asObject(inputSchema).json ?? {}, param };
  });
}

function readToolChoice({ any, tool }: JsonObject): Prompt["toolChoice"] {
  const name = asString(asObject(tool).name);
  if (name !== undefined) return { name };
  return any ? "required" : "auto";
}

/** The schema is JSON inside a string. Anthropic's models also take their own field. */
function readJson({ textFormat }: JsonObject, { output_config }: JsonObject): Prompt["json"] {
  const { schema: text } = asObject(asObject(asObject(textFormat).structure).jsonSchema);
  if (typeof text === "string")
    return { schema: tryParse(text), param: "outputConfig.textFormat.structure.jsonSchema.schema" };
  const { schema } = asObject(asObject(output_config).format);
  return schema ? { schema, param: "additionalModelRequestFields.output_config.format.schema" } : undefined;
}

/** Each family of models has its own field for it. */
function readReasoning({ effort }: JsonObject, fields: JsonObject): string | undefined {
  const config = fields.thinking ?? fields.reasoning_config ?? fields.reasoningConfig;
  if (!isObject(config))
    return readEffort(config ?? fields.reasoning_effort ?? asObject(fields.reasoning).effort);
  if (config.type === "disabled") return undefined;
  return asString(config.maxReasoningEffort ?? asObject(fields.output_config).effort ?? effort) ?? "medium";
}

export function readPrompt(request: JsonObject): Prompt {
  const inference = asObject(request.inferenceConfig);
  const toolConfig = asObject(request.toolConfig);
  const output = asObject(request.outputConfig);
  const fields = asObject(request.additionalModelRequestFields);
  const sent = objectsIn(request.messages);
  const { text } = readContent(request.system);
  const system: Message[] = text ? [{ role: "system", text }] : [];
  const blocks = sent.flatMap(({ content }) => objectsIn(content));
  const messages = withToolNames([...system, ...sent.flatMap(readMessage)]);
  const last = messages.at(-1);
  return {
    model: asString(request.model) ?? "",
    messages,
    prefill: last?.role === "assistant" ? last.text : undefined,
    fileBytes: blocks.reduce((sum, block) => sum + textFileBytes(block), 0),
    tools: readTools(toolConfig.tools).concat(systemTools(request)),
    documents: readDocuments(request),
    toolChoice: readToolChoice(asObject(toolConfig.toolChoice)),
    parallelToolCalls: asObject(fields.tool_choice).disable_parallel_tool_use !== true,
    json: readJson(output, fields),
    maxTokens: readCount(inference.maxTokens),
    stop: readStop(inference.stopSequences),
    choices: 1,
    effort: readReasoning(output, fields),
  };
}

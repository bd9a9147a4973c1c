import { type Message, type Prompt, type ToolCall, withToolNames } from "../../../core/prompt.js";
import type { JsonObject } from "../../../support/json.js";
import { textFileBytes } from "../../common/files.js";
import { asObject, asString, objectsIn } from "../../common/lenient.js";
import {
  attachmentsIn,
  contentText,
  readCount,
  readJsonFormat,
  readStop,
  roleOf,
  systemMessages,
  toolCallOf,
} from "../../common/prompt.js";
import { readDocuments } from "./citations.js";
import { readHostedBlock } from "./hosted.js";
import { readTools } from "./tools.js";

/** What Anthropic's own instructions add, as the usage of recorded requests shows. */
const TOOL_INSTRUCTION_TOKENS = 500;
const FORMAT_INSTRUCTION_TOKENS = 125;

function readMessages(request: JsonObject): Message[] {
  const messages = systemMessages(contentText(request.system));
  for (const message of objectsIn(request.messages)) {
    const toolCalls: ToolCall[] = [];
    const turnsBefore = messages.length;
    let reasoning: string | undefined;
    for (const block of objectsIn(message.content)) {
      if (block.type === "tool_result") {
        messages.push({
          role: "tool",
          text: contentText(block.content),
          attachments: attachmentsIn(block.content),
          callId: asString(block.tool_use_id) ?? "",
          isError: block.is_error === true || undefined,
        });
      } else if (block.type === "tool_use") {
        toolCalls.push(toolCallOf(block.id, block.name, block.input));
      } else if (block.type === "thinking" || block.type === "redacted_thinking") {
        reasoning = (reasoning ?? "") + (asString(block.thinking) ?? "");
      }
    }
    const text = contentText(message.content);
    const attachments = attachmentsIn(message.content);
    const calls = toolCalls.length > 0 ? toolCalls : undefined;
    if (calls || text || attachments || messages.length === turnsBefore) {
      messages.push({ role: roleOf(message.role), text, attachments, reasoning, toolCalls: calls });
    }
  }
  return withToolNames(messages);
}

function readToolChoice({ type, name }: JsonObject): Prompt["toolChoice"] {
  if (type === "tool" && typeof name === "string") return { name };
  if (type === "any") return "required";
  return type === "none" ? "none" : "auto";
}

export function readPrompt(request: JsonObject): Prompt {
  const choice = asObject(request.tool_choice);
  const config = asObject(request.output_config);
  const format = asObject(config.format ?? request.output_format);
  const { type: thinking, display } = asObject(request.thinking);
  const messages = readMessages(request);
  const last = messages.at(-1);
  const ending = last?.role === "assistant" ? objectsIn(objectsIn(request.messages).at(-1)?.content) : [];
  const wasPaused = ending.some((block) => readHostedBlock(block));
  const hasTools = objectsIn(request.tools).length > 0;
  return {
    model: asString(request.model) ?? "",
    messages,
    fileBytes: textFileBytes(request.messages),
    addedTokens: (hasTools ? TOOL_INSTRUCTION_TOKENS : 0) + (format.schema ? FORMAT_INSTRUCTION_TOKENS : 0),
    tools: readTools(request),
    documents: readDocuments(request),
    resumed: wasPaused ? { approved: [] } : undefined,
    toolChoice: readToolChoice(choice),
    parallelToolCalls: choice.disable_parallel_tool_use !== true,
    json: readJsonFormat(
      format.type,
      format.schema,
      config.format ? "output_config.format" : "output_format",
      "schema",
    ),
    maxTokens: readCount(request.max_tokens),
    stop: readStop(request.stop_sequences),
    choices: 1,
    hidesReasoning: display === "omitted",
    prefill: last?.role === "assistant" && !wasPaused ? last.text : undefined,
    effort:
      thinking === "enabled" || thinking === "adaptive" ? (asString(config.effort) ?? "medium") : undefined,
  };
}

import { type Message, type Prompt, type Tool, withToolNames } from "../../../core/prompt.js";
import type { JsonObject } from "../../../support/json.js";
import { textFileBytes } from "../../common/files.js";
import { asObject, asString, objectsIn } from "../../common/lenient.js";
import {
  applyToolChoice,
  attachmentsIn,
  contentText,
  freeformTool,
  functionTool,
  readCount,
  readJsonFormat,
  roleOf,
  systemMessages,
  textCallOf,
} from "../../common/prompt.js";
import { readClientItem } from "./client-items.js";
import { hostedName, readApprovals, readHostedTool } from "./hosted-tools.js";

/** Messages and references may leave their type out. */
export function itemType(item: JsonObject): string {
  return (
    asString(item.type) ?? (item.id !== undefined && item.role === undefined ? "item_reference" : "message")
  );
}

function readMessage(item: JsonObject): Message | undefined {
  const id = asString(item.call_id) ?? "";
  switch (itemType(item)) {
    case "message":
      return {
        role: roleOf(item.role),
        text: contentText(item.content),
        attachments: attachmentsIn(item.content),
      };
    case "reasoning":
      return {
        role: "assistant",
        text: "",
        reasoning: contentText(item.summary) || contentText(item.content),
      };
    case "function_call":
    case "custom_tool_call":
      return {
        role: "assistant",
        text: "",
        toolCalls: [textCallOf(id, item.name, item.arguments ?? item.input)],
      };
    case "function_call_output":
    case "custom_tool_call_output":
      return {
        role: "tool",
        text: contentText(item.output),
        attachments: attachmentsIn(item.output),
        callId: id,
      };
    // Clients refer to earlier output: its text is unknown, but it marks where the model spoke.
    case "item_reference":
      return { role: "assistant", text: "", attachments: [{ type: "reference", label: asString(item.id) }] };
    default:
      return readClientItem(item);
  }
}

function readMessages({ instructions, input }: JsonObject): Message[] {
  const messages = systemMessages(instructions);
  if (typeof input === "string") messages.push({ role: "user", text: input });
  for (const item of objectsIn(input)) {
    const message = readMessage(item);
    if (!message) continue;
    // Reasoning is an item of its own, but belongs to the output that follows it.
    const last = messages.at(-1);
    const isBare = last?.reasoning !== undefined && !last.text && !last.toolCalls && !last.attachments;
    if (isBare && message.role === "assistant" && message.reasoning === undefined) {
      messages[messages.length - 1] = { ...message, reasoning: last.reasoning };
    } else messages.push(message);
  }
  return withToolNames(messages);
}

function readTools(tools: unknown, path: string, choice: JsonObject = {}): Tool[] {
  return objectsIn(tools).flatMap((tool, index) => {
    const param = `${path}[${index}]`;
    if (tool.type === "function") return functionTool(tool, `${param}.parameters`);
    if (tool.type === "custom") return freeformTool(tool, `${param}.format`);
    if (tool.type !== "namespace") return readHostedTool(tool, choice);
    return readTools(tool.tools, `${param}.tools`).map((member) => ({
      ...member,
      namespace: asString(tool.name),
    }));
  });
}

/** Some input items offer tools too: Codex sends all of its own so. */
function offeredTools({ tools, input, tool_choice }: JsonObject): Tool[] {
  const inInput = objectsIn(input).flatMap((item, index) =>
    item.tools ? readTools(item.tools, `input[${index}].tools`) : [],
  );
  return [...readTools(tools, "tools", asObject(tool_choice)), ...inInput];
}

export function readPrompt(request: JsonObject): Prompt {
  const { tools, toolChoice } = applyToolChoice(
    offeredTools(request),
    request.tool_choice,
    (reference) => hostedName(reference) ?? reference.name,
  );
  const forced = hostedName(asObject(request.tool_choice));
  const reasoning = asObject(request.reasoning);
  const format = asObject(asObject(request.text).format);
  return {
    model: asString(request.model) ?? "",
    messages: readMessages(request),
    fileBytes: textFileBytes(request.input),
    tools,
    toolChoice: forced === undefined ? toolChoice : { name: forced },
    resumed: readApprovals(request.input),
    parallelToolCalls: request.parallel_tool_calls !== false,
    json: readJsonFormat(format.type, format.schema, "text.format", "schema"),
    maxTokens: readCount(request.max_output_tokens),
    stop: [],
    choices: 1,
    conversation: conversationIdOf(request),
    effort: asString(reasoning.effort),
    hidesReasoning: !(reasoning.summary ?? reasoning.generate_summary),
  };
}

export const conversationIdOf = ({ conversation }: JsonObject): string | undefined =>
  asString(conversation) ?? asString(asObject(conversation).id);

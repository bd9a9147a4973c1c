import type { Message, Prompt } from "../../../core/prompt.js";
import type { JsonObject } from "../../../support/json.js";
import { asArray, asNumber, asString, objectsIn } from "../../common/lenient.js";
import {
  applyToolChoice,
  attachmentsIn,
  barePrompt,
  functionTool,
  readCount,
  roleOf,
  systemMessages,
  textCallOf,
} from "../../common/prompt.js";

/** As OpenAI's guide to costs gives them. */
export const MS_PER_TOKEN = { input: 100, output: 50 } as const;

export function messagesOf(item: JsonObject): Message[] {
  const call = textCallOf(item.call_id, item.name, item.arguments ?? item.output);
  if (item.type === "function_call") return [{ role: "assistant", text: "", toolCalls: [call] }];
  if (item.type === "function_call_output") return [{ role: "tool", text: call.arguments, callId: call.id }];
  if (item.type !== "message") return [];
  const words = objectsIn(item.content).flatMap((part) => asString(part.text ?? part.transcript) || []);
  return [{ role: roleOf(item.role), text: words.join("\n"), attachments: attachmentsIn(item.content) }];
}

export function spokenMs({ input }: JsonObject): number {
  const parts = objectsIn(input).flatMap(({ content }) => objectsIn(content));
  return parts.reduce((ms, part) => ms + (asNumber(part.duration_ms) ?? 0), 0);
}

export const spokenTokens = (request: JsonObject): number =>
  Math.ceil(spokenMs(request) / MS_PER_TOKEN.input);

/** A request is the session's settings, with the conversation as its `input`. */
export function readPrompt(request: JsonObject): Prompt {
  const tools = objectsIn(request.tools).flatMap((tool, index) =>
    tool.type === "function" ? functionTool(tool, `tools[${index}].parameters`) : [],
  );
  return {
    ...barePrompt(request, [
      ...systemMessages(request.instructions),
      ...objectsIn(request.input).flatMap(messagesOf),
    ]),
    addedTokens: spokenTokens(request),
    ...applyToolChoice(tools, request.tool_choice, ({ name }) => name),
    parallelToolCalls: request.parallel_tool_calls !== false,
    maxTokens: readCount(request.max_output_tokens),
    outputs: asArray(request.output_modalities).includes("audio") ? ["audio"] : undefined,
  };
}

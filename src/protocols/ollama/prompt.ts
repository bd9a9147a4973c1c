import { type Message, type Prompt, withToolNames } from "../../core/prompt.js";
import { isObject, type JsonObject } from "../../support/json.js";
import { asArray, asObject, asString, objectsIn } from "../common/lenient.js";
import { barePrompt, functionTool, readCount, readStop, roleOf, toolCallOf } from "../common/prompt.js";

function readMessage({
  role,
  content,
  thinking,
  images,
  tool_calls,
  tool_name,
  tool_call_id,
}: JsonObject): Message {
  const toolCalls = objectsIn(tool_calls).map(({ id, function: call }) => {
    const { name, arguments: given } = asObject(call);
    return toolCallOf(id, name, given);
  });
  const attachments = asArray(images).map(() => ({ type: "image" }) as const);
  return {
    role: roleOf(asString(role)?.toLowerCase()),
    text: asString(content) ?? "",
    reasoning: asString(thinking),
    attachments: attachments.length > 0 ? attachments : undefined,
    toolCalls: toolCalls.length > 0 ? toolCalls : undefined,
    name: asString(tool_name),
    callId: asString(tool_call_id),
  };
}

function messagesOf({ messages, system, prompt, images }: JsonObject): JsonObject[] {
  if (prompt === undefined || messages) return objectsIn(messages);
  return [...(system ? [{ role: "system", content: system }] : []), { content: prompt, images }];
}

function readFormat(format: unknown): Prompt["json"] {
  if (isObject(format)) return { schema: format, param: "format" };
  return format === "json" ? { param: "format" } : undefined;
}

/** Reads a request to either endpoint. */
export function readPrompt(request: JsonObject): Prompt {
  const options = asObject(request.options);
  return {
    ...barePrompt(request, withToolNames(messagesOf(request).map(readMessage))),
    tools: objectsIn(request.tools).flatMap((tool, index) =>
      functionTool(tool.function, `tools[${index}].function.parameters`),
    ),
    json: readFormat(request.format),
    // Zero or less is no limit.
    maxTokens: readCount(options.num_predict) || undefined,
    stop: readStop(options.stop),
    effort:
      typeof request.think === "boolean" ? (request.think ? "medium" : "none") : asString(request.think),
  };
}

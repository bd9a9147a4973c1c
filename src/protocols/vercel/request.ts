import * as z from "zod";
import type { Attachment, Message, Prompt } from "../../core/prompt.js";
import type { JsonObject } from "../../support/json.js";
import { stringifyExact } from "../../support/json-text.js";
import { asObject, asString, objectsIn } from "../common/lenient.js";
import {
  barePrompt,
  contentText,
  functionTool,
  mediumOf,
  readCount,
  readStop,
  roleOf,
  toolCallOf,
} from "../common/prompt.js";
import { anyObject, shapeCheck, textOrList } from "../common/validation.js";

export const checkShape = shapeCheck(() =>
  z.object({
    model: z.string().min(1),
    prompt: z.array(z.object({ role: z.string(), content: textOrList(anyObject()) })).min(1),
    maxOutputTokens: z.int().min(1).nullish(),
    tools: z.array(anyObject()).nullish(),
  }),
);

function resultMessage({ toolCallId, toolName, output }: JsonObject): Message {
  const { type, value } = asObject(output);
  const text = contentText(value) || stringifyExact(value ?? "");
  const isError = asString(type)?.startsWith("error") || undefined;
  return { role: "tool", text, callId: asString(toolCallId), name: asString(toolName), isError };
}

function messagesOf({ role, content }: JsonObject): Message[] {
  const parts = (type: string): JsonObject[] => objectsIn(content).filter((part) => part.type === type);
  if (role === "tool") return parts("tool-result").map(resultMessage);
  const toolCalls = parts("tool-call").map(({ toolCallId, toolName, input }) =>
    toolCallOf(toolCallId, toolName, input),
  );
  const attachments = parts("file").map(
    ({ mediaType, filename }): Attachment => ({
      type: mediumOf(mediaType),
      label: asString(filename ?? mediaType),
    }),
  );
  return [
    {
      role: roleOf(role),
      text: asString(content) ?? contentText(parts("text")),
      reasoning: contentText(parts("reasoning")) || undefined,
      attachments: attachments.length > 0 ? attachments : undefined,
      toolCalls: toolCalls.length > 0 ? toolCalls : undefined,
    },
  ];
}

/** It is asked for in the options of the model's own maker. */
function readEffort({ reasoning, providerOptions }: JsonObject): string | undefined {
  const { reasoningEffort, thinking, thinkingConfig } = Object.assign(
    {},
    ...objectsIn(Object.values(asObject(providerOptions))),
  );
  if (asObject(thinking).type === "disabled") return "none";
  return asString(reasoningEffort ?? reasoning) ?? ((thinking ?? thinkingConfig) ? "medium" : undefined);
}

export function readPrompt(request: JsonObject): Prompt {
  const { type: choice, toolName } = asObject(request.toolChoice);
  const { type: format, schema } = asObject(request.responseFormat);
  const mode = choice === "none" || choice === "required" ? choice : "auto";
  return {
    ...barePrompt(request, objectsIn(request.prompt).flatMap(messagesOf)),
    tools: objectsIn(request.tools).flatMap((tool, index) =>
      tool.type === "function"
        ? functionTool({ ...tool, parameters: tool.inputSchema }, `tools[${index}].inputSchema`)
        : [],
    ),
    toolChoice: typeof toolName === "string" ? { name: toolName } : mode,
    json: format === "json" ? { schema: schema ?? undefined, param: "responseFormat.schema" } : undefined,
    maxTokens: readCount(request.maxOutputTokens),
    stop: readStop(request.stopSequences),
    effort: readEffort(request),
  };
}

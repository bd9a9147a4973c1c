import { type Message, type Prompt, withToolNames } from "../../../core/prompt.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { stringifyExact } from "../../../support/json-text.js";
import { asObject, asString, objectsIn } from "../../common/lenient.js";
import {
  attachmentsIn,
  barePrompt,
  contentText,
  functionTool,
  readCount,
  readStop,
  toolCallOf,
} from "../../common/prompt.js";

export function validate({ model, agent, input }: JsonObject): void {
  if (typeof (model ?? agent) !== "string") throw new Refusal(400, "Provide a 'model' or an 'agent'.");
  if (!input) throw new Refusal(400, "Missing input.");
}

/** The input is a text, the contents of one message, or steps. */
function messageOf(step: JsonObject): Message {
  const { type, role, id, name, call_id, result, content = [step] } = step;
  if (type === "function_result") {
    const text = contentText(result) || stringifyExact(result ?? "");
    return { role: "tool", text, callId: asString(call_id), name: asString(name) };
  }
  if (type === "function_call") {
    const call = toolCallOf(id, name, step.arguments);
    return { role: "assistant", text: "", toolCalls: [call] };
  }
  const isModel = type === "model_output" || type === "thought" || role === "model";
  return {
    role: isModel ? "assistant" : "user",
    text: contentText(content),
    attachments: attachmentsIn(content),
  };
}

const asList = (value: unknown): JsonObject[] => objectsIn([value].flat());

export const stepsIn = (input: unknown): JsonObject[] =>
  typeof input === "string" ? [{ content: input }] : asList(input);

function readJson({ response_format, response_mime_type }: JsonObject): Prompt["json"] {
  const format = asList(response_format).find(({ mime_type }) => mime_type === "application/json");
  if (format) return { schema: format.schema, param: "response_format.schema" };
  return response_mime_type === "application/json"
    ? { schema: response_format, param: "response_format" }
    : undefined;
}

export function readPrompt(request: JsonObject): Prompt {
  const { input, system_instruction: system } = request;
  const config = asObject(request.generation_config);
  const instructions: Message[] = typeof system === "string" ? [{ role: "system", text: system }] : [];
  const { tool_choice: choice } = config;
  return {
    ...barePrompt(
      { model: request.agent, ...request },
      withToolNames([...instructions, ...stepsIn(input).map(messageOf)]),
    ),
    tools: objectsIn(request.tools).flatMap((tool, index) =>
      tool.type === "function" ? functionTool(tool, `tools[${index}].parameters`) : [],
    ),
    toolChoice: choice === "any" ? "required" : choice === "none" ? choice : "auto",
    json: readJson(request),
    maxTokens: readCount(config.max_output_tokens),
    stop: readStop(config.stop_sequences),
    effort: asString(config.thinking_level),
    hidesReasoning: config.thinking_summaries !== "auto",
  };
}

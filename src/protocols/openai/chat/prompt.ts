import { type Message, type Prompt, withToolNames } from "../../../core/prompt.js";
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
  readStop,
  roleOf,
  textCallOf,
} from "../../common/prompt.js";
import { readChoices } from "../chunks/request.js";
import { readOutputs } from "./media.js";
import { readEffort } from "./reasoning.js";
import { searchTools } from "./search.js";

function readMessage(message: JsonObject): Message {
  const role = roleOf(message.role);
  const text = contentText(message.content);
  const attachments = attachmentsIn(message.content);
  if (role === "tool") {
    const callId = asString(message.tool_call_id) ?? "";
    return { role, text, attachments, callId, name: asString(message.name) };
  }
  const toolCalls = objectsIn(message.tool_calls).map((call) => {
    const { name, arguments: json, input } = asObject(call.function ?? call.custom);
    return textCallOf(call.id, name, json ?? input);
  });
  const reasoning = asString(message.reasoning_content ?? message.reasoning);
  return { role, text, attachments, reasoning, toolCalls: toolCalls.length > 0 ? toolCalls : undefined };
}

export function readPrompt(request: JsonObject): Prompt {
  const { tools, toolChoice } = applyToolChoice(
    objectsIn(request.tools).flatMap((tool, index) =>
      tool.custom
        ? freeformTool(tool.custom, `tools[${index}].custom.format`)
        : functionTool(tool.function, `tools[${index}].function.parameters`),
    ),
    request.tool_choice === "any" ? "required" : request.tool_choice,
    (reference) => asObject(reference.function ?? reference.custom).name,
  );
  const format = asObject(request.response_format);
  return {
    model: asString(request.model) ?? "",
    messages: withToolNames(objectsIn(request.messages).map(readMessage)),
    fileBytes: textFileBytes(request.messages),
    tools: tools.concat(searchTools(request)),
    outputs: readOutputs(request),
    toolChoice,
    parallelToolCalls: request.parallel_tool_calls !== false,
    json: readJsonFormat(
      format.type,
      asObject(format.json_schema).schema,
      "response_format",
      "json_schema.schema",
    ),
    maxTokens: readCount(request.max_completion_tokens ?? request.max_tokens),
    stop: readStop(request.stop),
    choices: readChoices(request),
    effort: readEffort(request),
  };
}

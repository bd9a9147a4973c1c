import type { JsonObject } from "../../../core/json.js";
import type { Prompt, Turn } from "../../../core/prompt.js";
import { textFileBytes } from "../../common/files.js";
import { asObject, asString, objectsIn } from "../../common/lenient.js";
import { contentText, readCount, readJsonFormat, readStop, readTools, roleOf } from "../../common/prompt.js";

function readTurns(request: JsonObject): Turn[] {
  const system = contentText(request.system);
  const turns: Turn[] = system ? [{ role: "system", text: system }] : [];
  for (const message of objectsIn(request.messages)) {
    const toolCalls: { id: string; name: string; arguments: string }[] = [];
    const turnsBefore = turns.length;
    for (const block of objectsIn(message.content)) {
      if (block.type === "tool_result") {
        turns.push({
          role: "tool",
          text: contentText(block.content),
          callId: asString(block.tool_use_id) ?? "",
        });
      } else if (block.type === "tool_use") {
        const json = JSON.stringify(block.input ?? {});
        toolCalls.push({ id: asString(block.id) ?? "", name: asString(block.name) ?? "", arguments: json });
      }
    }
    const role = roleOf(message.role);
    const text = contentText(message.content);
    if (toolCalls.length > 0) turns.push({ role, text, toolCalls });
    else if (text || turns.length === turnsBefore) turns.push({ role, text });
  }
  return turns;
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
  const thinking = asObject(request.thinking).type;
  return {
    model: asString(request.model) ?? "",
    stream: request.stream === true,
    turns: readTurns(request),
    fileBytes: textFileBytes(request.messages),
    tools: readTools(request.tools, (tool) => (tool.type ?? "custom") === "custom" && tool, "input_schema"),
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
    effort:
      thinking === "enabled" || thinking === "adaptive" ? (asString(config.effort) ?? "medium") : undefined,
  };
}

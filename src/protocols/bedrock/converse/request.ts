import * as z from "zod";
import { isObject, type JsonObject, tryParse } from "../../../core/json.js";
import type { Checks } from "../../admission.js";
import { asObject, objectsIn } from "../../common/lenient.js";
import { anyObject, between, checkToolOffered, refuseMissing, shapeCheck } from "../../common/validation.js";
import { constraintRefusal, invalid } from "../style.js";
import { callIn } from "./plain.js";
import { readPrompt } from "./prompt.js";

/** The constraints are those of the service's API model. */
const checkShape = shapeCheck(() => {
  const name = z.string().regex(/^[\w-]{1,64}$/);
  const toolUseId = z.string().regex(/^[\w.:-]{1,64}$/);
  const block = z.object({
    text: z.string().nullish(),
    toolUse: z.object({ toolUseId, name }).nullish(),
    toolResult: z.object({ toolUseId, content: z.array(anyObject()) }).nullish(),
  });
  const toolSpec = z.object({
    name,
    description: z.string().min(1).nullish(),
    inputSchema: z.object({ json: anyObject() }),
  });
  const schema = z.string().refine((text) => isObject(tryParse(text)), "expected a JSON Schema as a string");
  const structure = z.object({ jsonSchema: z.object({ schema }) });
  return z
    .object({
      messages: z
        .array(z.object({ role: z.enum(["user", "assistant", "system"]), content: z.array(block) }))
        .nullable(),
      system: z.array(z.object({ text: z.string().min(1).nullish() })).nullable(),
      inferenceConfig: z
        .object({
          maxTokens: z.int().min(1).nullish(),
          temperature: between(0, 1),
          topP: between(0, 1),
          stopSequences: z.array(z.string().min(1)).nullish(),
        })
        .nullable(),
      toolConfig: z
        .object({
          tools: z.array(z.object({ toolSpec: toolSpec.nullish() })).min(1),
          toolChoice: z.object({ tool: z.object({ name }).nullish() }).nullish(),
        })
        .nullable(),
      outputConfig: z
        .object({ textFormat: z.object({ type: z.literal("json_schema"), structure }).nullish() })
        .nullable(),
    })
    .partial();
}, constraintRefusal);

function checkContent({ role, content }: JsonObject, at: string, request: JsonObject): void {
  const blocks = content as JsonObject[];
  if (blocks.length === 0) {
    throw invalid(
      `The content field in the Message object at ${at} is empty. Add a ContentBlock object to the content field and try again.`,
    );
  }
  // Models send blank text between blocks of reasoning, and must get it back as it was.
  const mayBeBlank = role === "assistant" && blocks.some((block) => block.reasoningContent);
  for (const [index, block] of blocks.entries()) {
    if (block.text === "" && !mayBeBlank) {
      throw invalid(
        `The text field in the ContentBlock object at ${at}.content.${index} is blank. Add text to the text field, and try again.`,
      );
    }
    if (block.toolUse && !isObject(asObject(block.toolUse).input)) {
      throw invalid(
        `The format of the value at ${at}.content.${index}.toolUse.input is invalid. Provide a json object for the field and try again.`,
      );
    }
    if ((block.toolUse || block.toolResult) && !request.toolConfig)
      throw invalid("The toolConfig field must be defined when using toolUse and toolResult content blocks.");
  }
}

/** The results of an assistant's calls must all be in the next user message. */
function checkResults(messages: readonly JsonObject[]): void {
  let calls: unknown[] = [];
  for (const [index, { role, content }] of messages.entries()) {
    const blocks = content as JsonObject[];
    if (role === "assistant") for (const call of objectsIn(blocks.map(callIn))) calls.push(call.toolUseId);
    if (role !== "user") continue;
    const at = `messages.${index}.content`;
    const results = objectsIn(blocks.map((block) => block.toolResult));
    if (results.length > calls.length)
      throw invalid(
        `The number of toolResult blocks at ${at} exceeds the number of toolUse blocks of previous turn.`,
      );
    const answered = new Set(results.map((result) => result.toolUseId));
    const missing = calls.filter((id) => !answered.has(id));
    if (missing.length > 0)
      throw invalid(`Expected toolResult blocks at ${at} for the following Ids: ${missing.join(", ")}`);
    calls = [];
  }
}

export function validate(request: JsonObject, checks?: Checks): void {
  checkShape(request);
  const messages = objectsIn(request.messages);
  // A managed prompt brings its own messages.
  if (messages.length === 0 && !String(request.model).includes(":prompt/")) refuseMissing("messages");
  const { tools, toolChoice } = readPrompt({ toolConfig: request.toolConfig });
  const offered = objectsIn(asObject(request.toolConfig).tools).map(
    (tool) => asObject(tool.toolSpec ?? tool.systemTool).name,
  );
  if (isObject(toolChoice)) checkToolOffered(toolChoice.name, offered, "toolConfig.toolChoice.tool.name");
  if (!checks?.provider.providerChecks) return;
  for (const { parameters, param, hosted } of tools) {
    if (!hosted && asObject(parameters).type !== "object")
      throw invalid(
        `The value at ${param.replace(/\[(\d+)]/, ".$1")}.type must be one of the following: object.`,
      );
  }
  for (const [index, message] of messages.entries()) checkContent(message, `messages.${index}`, request);
  checkResults(messages);
}

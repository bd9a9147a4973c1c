import * as z from "zod";
import { isObject, type JsonObject, tryParse } from "../../../support/json.js";
import type { Checks } from "../../admission.js";
import { asObject, objectsIn } from "../../common/lenient.js";
import { anyObject, between, checkToolOffered, refuseMissing, shapeCheck } from "../../common/validation.js";
import { constraintRefusal, invalid } from "../style.js";
import { callIn } from "./plain.js";
import { readPrompt } from "./prompt.js";

/** Underscores are not among the documented characters, but clients send them by default. */
const BAD_NAME = /[^\p{L}\p{N}\s_()[\]-]|\s\s/u;

/** A union of the API model. Members that are not listed pass, since the service gains new ones. */
function oneOf(members: z.ZodRawShape): z.ZodType {
  const isOne = (value: object): boolean =>
    Object.values(value).filter((member) => member != null).length === 1;
  return z.looseObject(members).refine(isOne, "Member must set exactly one key");
}

/** The constraints are those of the service's API model. */
const checkShape = shapeCheck(() => {
  const name = z.string().regex(/^[\w-]{1,64}$/);
  const toolUseId = z.string().regex(/^[\w.:-]{1,64}$/);
  const bytes = z.string().min(1).nullish();
  const source = oneOf({ bytes });
  const medium = (formats: string): z.ZodType =>
    z.object({ format: z.enum(formats.split(" ")), source }).nullish();
  const format = z.enum("pdf csv doc docx xls xlsx html txt md".split(" ")).nullish();
  const media = {
    text: z.string().nullish(),
    image: medium("png jpeg gif webp"),
    video: medium("mkv mov mp4 webm flv mpeg mpg wmv three_gp"),
    document: z.object({ format, name: z.string().min(1).max(200), source }).nullish(),
  };
  const cachePoint = z.object({ type: z.literal("default"), ttl: z.enum(["5m", "1h"]).nullish() }).nullish();
  const status = z.enum(["success", "error"]).nullish();
  const block = oneOf({
    ...media,
    audio: medium("mp3 opus wav aac flac mp4 ogg mkv mka x-aac m4a mpeg mpga pcm webm"),
    toolUse: z.object({ toolUseId, name }).nullish(),
    toolResult: z.object({ toolUseId, content: z.array(oneOf(media)), status }).nullish(),
    cachePoint,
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
      system: z.array(oneOf({ text: z.string().min(1).nullish(), cachePoint })).nullable(),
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
          tools: z.array(oneOf({ toolSpec: toolSpec.nullish(), cachePoint })).min(1),
          toolChoice: z.object({ tool: z.object({ name }).nullish() }).nullish(),
        })
        .nullable(),
      additionalModelResponseFieldPaths: z.array(z.string().min(1).max(256)).max(10).nullable(),
      guardrailConfig: z
        .object({ trace: z.enum(["enabled", "disabled", "enabled_full"]).nullish() })
        .nullable(),
      performanceConfig: z.object({ latency: z.enum(["standard", "optimized"]).nullish() }).nullable(),
      serviceTier: z.object({ type: z.enum(["priority", "default", "flex", "reserved"]) }).nullable(),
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
    const inner = objectsIn(asObject(block.toolResult).content);
    if ([block, ...inner].some(({ document }) => BAD_NAME.test(String(asObject(document).name)))) {
      throw invalid(
        "The document file name can only contain alphanumeric characters, whitespace characters, hyphens, parentheses, and square brackets. The name can't contain more than one consecutive whitespace character.",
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

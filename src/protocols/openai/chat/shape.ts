import * as z from "zod";
import { fieldFinder } from "../../common/fields.js";
import { anyObject, byType, foreignTypes, shapeCheck, textOrList } from "../../common/validation.js";
import { labelShapes, nameShape, shortString, toolChoiceShape } from "../checks/shared.js";
import { samplingShape } from "../chunks/request.js";

const MOST_TOOLS = 128;

function contentShape(isStrict: boolean): z.ZodType {
  const foreign =
    "input_text output_text input_image input_file image document tool_use tool_result thinking";
  return textOrList(
    byType({
      text: { text: z.string() },
      image_url: { image_url: z.object({ url: z.string() }) },
      ...(isStrict && {
        file: { file: anyObject() },
        input_audio: { input_audio: z.object({ data: z.string(), format: z.enum(["wav", "mp3"]) }) },
        ...foreignTypes(foreign, "text image_url input_audio refusal audio file"),
      }),
    }),
  ).nullish();
}

export const checkShape = shapeCheck((isStrict) => {
  const content = contentShape(isStrict);
  const name = isStrict
    ? z
        .string()
        .regex(/^[^\s<|\\/>]+$/)
        .nullish()
    : z.unknown().optional();
  const called = z.object({ name: z.string().min(isStrict ? 1 : 0), arguments: z.string() });
  const calls = z.array(byType({ function: { id: shortString(isStrict), function: called } }));
  const message = z.discriminatedUnion("role", [
    z.object({ role: z.enum(["system", "developer", "user"]), content, name }),
    z.object({
      role: z.literal("assistant"),
      content,
      name,
      tool_calls: calls.min(isStrict ? 1 : 0).nullish(),
    }),
    z.object({ role: z.literal("tool"), content, tool_call_id: z.string() }),
    z.object({ role: z.literal("function"), content: z.string().nullish(), name: z.string() }),
  ]);
  const definition = z.object({
    name: nameShape(isStrict ? 64 : 128),
    description: z.string().nullish(),
    parameters: anyObject().nullish(),
  });
  const hosted = "web_search web_search_preview file_search code_interpreter mcp";
  const tools = z.array(
    byType({ function: { function: definition }, ...(isStrict && foreignTypes(hosted, "function custom")) }),
  );
  return z.object({
    ...samplingShape(),
    ...labelShapes(isStrict),
    messages: z.array(message).min(1),
    max_tokens: z.int().min(1).nullish(),
    max_completion_tokens: z.int().min(1).nullish(),
    logprobs: z.boolean().nullish(),
    top_logprobs: z.int().min(0).max(20).nullish(),
    reasoning_effort: z.string().nullish(),
    tools: (isStrict ? tools.max(MOST_TOOLS) : tools).nullish(),
    tool_choice: toolChoiceShape({ function: z.object({ name: z.string() }) }),
    parallel_tool_calls: z.boolean().nullish(),
    response_format: z
      .discriminatedUnion("type", [
        z.object({ type: z.enum(["text", "json_object"]) }),
        z.object({
          type: z.literal("json_schema"),
          json_schema: z.object({
            name: isStrict ? nameShape(64) : z.string(),
            schema: anyObject().nullish(),
          }),
        }),
      ])
      .nullish(),
  });
});

/** What every compatible host needs. They differ too much in roles, parts, tools and ranges to check those. */
export const checkOutline = shapeCheck(() =>
  z.object({
    model: z.string().min(1).nullish(),
    messages: z.array(z.object({ role: z.string(), content: textOrList(anyObject()).nullish() })).min(1),
    stream: z.boolean().nullish(),
    n: samplingShape().n as z.ZodType,
    max_tokens: z.int().min(0).nullish(),
    tools: z.array(anyObject()).nullish(),
    response_format: anyObject().nullish(),
  }),
);

/** OpenAI ignores a field that it does not know in a message or a tool, so those are not listed. */
export const findUnknownField = fieldFinder({
  "": `messages model audio frequency_penalty function_call functions logit_bias logprobs max_completion_tokens
    max_tokens metadata modalities moderation n parallel_tool_calls prediction presence_penalty prompt_cache_key
    prompt_cache_options prompt_cache_retention reasoning_effort response_format safety_identifier seed service_tier
    stop store stream stream_options temperature tool_choice tools top_logprobs top_p user verbosity web_search_options
    !input !instructions !max_output_tokens !text !reasoning !previous_response_id !include !truncation !prompt
    !system !stop_sequences !thinking !top_k !output_config`,
  "response_format:text": "type",
  "response_format:json_object": "type",
  "response_format:json_schema": "type json_schema",
  "response_format.json_schema": "name description schema strict",
  stream_options: "include_usage include_obfuscation",
});

import * as z from "zod";
import { fieldFinder } from "../../common/fields.js";
import { anyObject, between, byType, foreignTypes, shapeCheck, textOrList } from "../../common/validation.js";
import { labelShapes, nameShape, shortString, toolChoiceShape } from "../checks/shared.js";
import { itemType } from "./prompt.js";

const LEAST_OUTPUT_TOKENS = 16;

export const checkShape = shapeCheck((isStrict) => {
  const text = { text: z.string() };
  const foreign = isStrict ? "text image_url file image document tool_use tool_result" : "text image_url";
  const content = textOrList(
    byType({
      input_text: text,
      output_text: text,
      ...(isStrict && { input_image: { image_url: z.string().nullish() } }),
      ...foreignTypes(foreign, "input_text input_image output_text refusal input_file"),
    }),
  );
  const call_id = isStrict ? shortString(true).min(1) : z.string();
  const item = byType(
    {
      message: { role: z.enum(["assistant", "system", "developer", "user"]), content },
      function_call: { call_id, name: z.string().min(isStrict ? 1 : 0), arguments: z.string() },
      function_call_output: { call_id, output: content },
      item_reference: { id: z.string() },
      ...(isStrict && { reasoning: { summary: z.array(z.unknown()) } }),
    },
    itemType,
  );
  const definition = {
    name: nameShape(128),
    description: z.string().nullish(),
    parameters: anyObject().nullish(),
  };
  const format = z.discriminatedUnion("type", [
    z.object({ type: z.enum(["text", "json_object"]) }),
    z.object({
      type: z.literal("json_schema"),
      name: isStrict ? nameShape(64) : z.string(),
      schema: anyObject(),
    }),
  ]);
  return z.object({
    ...labelShapes(isStrict),
    model: z.string().min(1).nullish(),
    input: textOrList(item).nullish(),
    instructions: z.string().nullish(),
    previous_response_id: z.string().nullish(),
    stream: z.boolean().nullish(),
    store: z.boolean().nullish(),
    background: z.boolean().nullish(),
    max_output_tokens: z
      .int()
      .min(isStrict ? LEAST_OUTPUT_TOKENS : 1)
      .nullish(),
    temperature: between(0, 2),
    top_p: between(0, 1),
    top_logprobs: z.int().min(0).max(20).nullish(),
    include: z.array(z.string()).nullish(),
    reasoning: z.object({ effort: z.string().nullish() }).nullish(),
    text: z.object({ format: format.nullish() }).nullish(),
    tools: z.array(byType({ function: definition })).nullish(),
    tool_choice: toolChoiceShape({ name: z.string() }),
    parallel_tool_calls: z.boolean().nullish(),
  });
});

export const findUnknownField = fieldFinder({
  "": `background client_metadata context_management conversation frequency_penalty include input instructions
    max_output_tokens max_tool_calls metadata model moderation parallel_tool_calls personality presence_penalty previous_response_id
    prompt prompt_cache_key prompt_cache_options prompt_cache_retention reasoning safety_identifier service_tier store
    stream stream_options temperature text tool_choice tools top_logprobs top_p truncation user
    !messages !max_tokens !max_completion_tokens !response_format !reasoning_effort !verbosity !n !stop !seed
    !logit_bias !functions !system !stop_sequences !thinking !top_k`,
  input: "!tool_calls !tool_call_id !cache_control",
  "input.content": "!cache_control",
  reasoning: "context effort generate_summary mode summary",
  text: "format verbosity",
  "text.format:text": "type",
  "text.format:json_object": "type",
  "text.format:json_schema": "type name description schema strict",
  stream_options: "!include_usage",
});

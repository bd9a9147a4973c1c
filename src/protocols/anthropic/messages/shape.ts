import * as z from "zod";
import { fieldFinder } from "../../common/fields.js";
import { anyObject, between, byType, foreignTypes, shapeCheck, textOrList } from "../../common/validation.js";
import { anthropicRefusal } from "./wording.js";

const IMAGE_TYPES = ["image/jpeg", "image/png", "image/gif", "image/webp"];

function blockShape(isStrict: boolean): z.ZodType {
  const sourced = (types: string[]): z.ZodRawShape => ({
    source: isStrict ? byType({ base64: { media_type: z.enum(types), data: z.string() } }) : anyObject(),
  });
  const foreign = "image_url input_text input_image input_file input_audio output_text file";
  const inner = {
    text: { text: z.string() },
    image: sourced(IMAGE_TYPES),
    ...(isStrict && {
      document: sourced(["application/pdf"]),
      ...foreignTypes(
        foreign,
        "document image redacted_thinking search_result text thinking tool_result tool_use",
      ),
    }),
  };
  const id = isStrict ? z.string().regex(/^[a-zA-Z0-9_-]+$/) : z.string();
  return byType({
    ...inner,
    thinking: { thinking: z.string(), signature: z.string() },
    tool_use: { id, name: z.string().min(isStrict ? 1 : 0), input: anyObject() },
    tool_result: { tool_use_id: id, content: textOrList(byType(inner)).nullish() },
  });
}

function inputShape(isStrict: boolean): z.ZodRawShape {
  const message = z.object({
    role: z.enum(["user", "assistant", "system"]),
    content: textOrList(blockShape(isStrict)),
  });
  const custom = {
    name: z.string().regex(/^[a-zA-Z0-9_-]{1,128}$/),
    description: z.string().nullish(),
    input_schema: isStrict ? z.object({ type: z.literal("object") }) : anyObject(),
  };
  const foreign =
    isStrict && foreignTypes("function", "custom bash_20250124 text_editor_20250728 web_search_20250305");
  const format = byType({ json_schema: { schema: anyObject() } }).nullish();
  return {
    model: z.string().min(1),
    messages: z.array(message).min(1),
    system: textOrList(byType({ text: { text: z.string() } })).nullish(),
    tools: z.array(byType({ custom, ...foreign }, () => "custom")).nullish(),
    tool_choice: z
      .discriminatedUnion("type", [
        z.object({ type: z.enum(["auto", "any", "none"]) }),
        z.object({ type: z.literal("tool"), name: z.string() }),
      ])
      .nullish(),
    thinking: byType({ enabled: { budget_tokens: z.int().min(1024) } }).nullish(),
    output_format: format,
    output_config: z.object({ format }).nullish(),
  };
}

/** A `count_tokens` body has no `max_tokens`. */
export const checkCountShape = shapeCheck((isStrict) => z.object(inputShape(isStrict)), anthropicRefusal);

export const checkShape = shapeCheck(
  (isStrict) =>
    z.object({
      ...inputShape(isStrict),
      // Zero is valid: it only fills the prompt cache.
      max_tokens: z.int().min(0),
      stream: z.boolean().nullish(),
      stop_sequences: z.array(z.string()).nullish(),
      temperature: between(0, 1),
      top_p: between(0, 1),
      top_k: z.int().min(0).nullish(),
      metadata: anyObject().nullish(),
    }),
  anthropicRefusal,
);

export const findUnknownField = fieldFinder({
  "": `max_tokens messages model billing_policy cache_control compaction container context_management diagnostics
    fallback_credit_token fallbacks inference_geo mcp_servers metadata output_config output_format resumption
    server_timeout_minutes service_tier speed stop_sequences stream system temperature thinking thread tool_choice tools
    top_k top_p anthropic_version anthropic_beta
    !n !stop !seed !user !response_format !max_completion_tokens !max_output_tokens !stream_options !frequency_penalty
    !presence_penalty !logprobs !logit_bias !parallel_tool_calls !reasoning_effort !reasoning !input !instructions !prompt`,
  messages: "!name !tool_calls !tool_call_id !reasoning_content !cache_control",
  "messages.content:text": "type text citations cache_control",
  "messages.content:thinking": "type thinking signature !cache_control",
  metadata: "user_id",
  "tool_choice:auto": "type disable_parallel_tool_use",
  "tool_choice:any": "type disable_parallel_tool_use",
  "tool_choice:tool": "type name disable_parallel_tool_use",
  "thinking:adaptive": "!budget_tokens",
});

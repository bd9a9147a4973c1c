import * as z from "zod";
import { DECLARED_BINARY } from "../protocols/common/files.js";
import { refuse } from "../protocols/common/validation.js";
import type { JsonObject } from "../support/json.js";
import { firstProblem } from "../support/validate.js";

function buildSchema(sendsReasoning: boolean): z.ZodType {
  const absent = (reason: string): z.ZodType => z.null({ error: reason }).optional();
  const inlineOnly = absent("files must be sent inline");
  const part = z.discriminatedUnion(
    "type",
    [
      z.looseObject({ type: z.enum(["input_text", "output_text"]), text: z.string() }),
      z.looseObject({ type: z.literal("refusal") }),
      z.looseObject({
        type: z.literal("input_image"),
        image_url: z.string().regex(/^data:[^,]*;base64,/, "images must be base64 data URLs"),
      }),
      z.looseObject({
        type: z.literal("input_file"),
        file_id: inlineOnly,
        file_url: inlineOnly,
        file_data: z
          .string("files must be sent inline")
          .refine((data) => !DECLARED_BINARY.test(data), "files must be text"),
      }),
    ],
    { error: "content must be input_text, input_image or input_file" },
  );
  const chatShape = absent(
    "this is the Chat Completions shape; send function_call and function_call_output items",
  );
  const item = z.discriminatedUnion(
    "type",
    [
      z.looseObject({
        type: z.literal("message").optional(),
        tool_calls: chatShape,
        tool_call_id: chatShape,
        role: z.enum(["system", "developer", "user", "assistant"]),
        content: z.union([z.string(), z.array(part)]),
      }),
      z.looseObject({ type: z.literal("function_call"), call_id: z.string() }),
      z.looseObject({
        type: z.literal("function_call_output"),
        call_id: z.string(),
        output: z.union([z.string(), z.array(part)]),
      }),
      // What was sent can always be sent back.
      ...(sendsReasoning ? [z.looseObject({ type: z.literal("reasoning") })] : []),
    ],
    { error: "input items must be message, function_call or function_call_output" },
  );
  const format = z.discriminatedUnion("type", [
    z.strictObject({ type: z.enum(["text", "json_object"]) }),
    z.strictObject({
      type: z.literal("json_schema"),
      name: z.string(),
      schema: z.looseObject({}),
      description: z.string().nullish(),
      strict: z.boolean().nullish(),
    }),
  ]);
  return z
    .object({
      input: z
        .union([z.string(), z.array(item)], { error: "must be text, or a list of typed items" })
        .optional(),
      store: z.literal(false, "responses are not stored; send the earlier items back in input").nullish(),
      reasoning: z.strictObject({ effort: z.string().nullish() }).nullish(),
      text: z.strictObject({ format: format.nullish() }).nullish(),
      tools: z
        .array(z.looseObject({ type: z.literal("function", "only function tools are supported") }))
        .nullish(),
    })
    .refine(({ text, tools }) => !tools?.length || (text?.format?.type ?? "text") === "text", {
      path: ["text", "format"],
      error: "structured output cannot be combined with function tools",
    });
}

const schemas = new Map<boolean, z.ZodType>();

/** Leiolai accepts only part of the Responses format. */
export function restrictResponses(request: JsonObject, sendsReasoning: boolean): void {
  const schema = schemas.get(sendsReasoning) ?? buildSchema(sendsReasoning);
  schemas.set(sendsReasoning, schema);
  const result = schema.safeParse(request);
  if (result.success) return;
  const { field, message } = firstProblem(result.error.issues);
  refuse(field, message);
}

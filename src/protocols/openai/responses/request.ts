import * as z from "zod";
import { Refusal } from "../../../core/errors.js";
import type { JsonObject } from "../../../core/json.js";
import type { Checks } from "../../admission.js";
import { asObject, objectsIn } from "../../common/lenient.js";
import {
  anyObject,
  between,
  byType,
  CallLedger,
  checkEffort,
  checkToolOffered,
  refuse,
  refuseMissing,
  shapeCheck,
  textOrList,
  toolChoice,
  toolName,
} from "../../common/validation.js";
import { itemType } from "./prompt.js";

const checkShape = shapeCheck(() => {
  const text = { text: z.string() };
  const chatOnly = { type: z.never("this type belongs to Chat; use input_text, input_image or output_text") };
  const content = textOrList(
    byType({ input_text: text, output_text: text, text: chatOnly, image_url: chatOnly }),
  );
  const item = byType(
    {
      message: { role: z.enum(["user", "assistant", "system", "developer"]), content },
      function_call: { call_id: z.string(), name: z.string(), arguments: z.string() },
      function_call_output: { call_id: z.string(), output: content },
      item_reference: { id: z.string() },
    },
    itemType,
  );
  const definition = {
    name: toolName(),
    description: z.string().nullish(),
    parameters: anyObject().nullish(),
  };
  const format = z.discriminatedUnion("type", [
    z.object({ type: z.enum(["text", "json_object"]) }),
    z.object({ type: z.literal("json_schema"), name: z.string(), schema: anyObject() }),
  ]);
  return z.object({
    model: z.string().min(1).nullish(),
    input: textOrList(item).nullish(),
    instructions: z.string().nullish(),
    previous_response_id: z.string().nullish(),
    stream: z.boolean().nullish(),
    store: z.boolean().nullish(),
    background: z.boolean().nullish(),
    max_output_tokens: z.int().min(1).nullish(),
    temperature: between(0, 2),
    top_p: between(0, 1),
    top_logprobs: z.int().min(0).max(20).nullish(),
    include: z.array(z.string()).nullish(),
    metadata: anyObject().nullish(),
    reasoning: z.object({ effort: z.string().nullish() }).nullish(),
    text: z.object({ format: format.nullish() }).nullish(),
    tools: z.array(byType({ function: definition })).nullish(),
    tool_choice: toolChoice({ name: z.string() }),
    parallel_tool_calls: z.boolean().nullish(),
  });
});

function checkToolResults(items: readonly JsonObject[], hasStoredHistory: boolean): void {
  // A reference may stand for any call or result.
  if (items.some((item) => itemType(item) === "item_reference")) return;
  const ledger = new CallLedger();
  items.forEach(({ type, call_id }, index) => {
    if (type === "function_call") ledger.call(call_id, `input[${index}].call_id`);
    if (type === "function_call_output") ledger.result(call_id, `input[${index}].call_id`, hasStoredHistory);
  });
  ledger.closeRound();
}

export function validate(request: JsonObject, checks?: Checks): void {
  const accepted = checks?.provider.responsesFields;
  const unlisted = accepted && Object.keys(request).find((field) => !accepted.includes(field));
  if (unlisted) {
    const message = `Unsupported parameter: '${unlisted}'. The supported ones are ${accepted.join(", ")}.`;
    throw new Refusal(400, message, { param: unlisted, code: "unsupported_parameter" });
  }
  checkShape(request);
  checkEffort(asObject(request.reasoning).effort, checks?.provider.efforts, "reasoning.effort");
  const { input } = request;
  const hasStoredHistory = Boolean(request.previous_response_id || request.conversation);
  checkToolResults(objectsIn(input), hasStoredHistory);
  // A stored prompt can supply the model, the input and the tools.
  if (request.prompt) return;
  if (request.model == null) refuseMissing("model");
  if (!hasStoredHistory && input == null) refuseMissing("input");
  if (!hasStoredHistory && Array.isArray(input) && input.length === 0) refuse("input", "it is empty");

  const tools = objectsIn(request.tools);
  if (request.tool_choice === "required" && tools.length === 0) refuse("tool_choice", "no 'tools' are given");
  const choice = asObject(request.tool_choice);
  if (choice.type === "function") {
    // Namespaces, and some input items, hold tools of their own.
    const nested = [...tools, ...objectsIn(input)].flatMap((holder) => objectsIn(holder.tools));
    const offered = [...tools, ...nested].map((tool) => tool.name);
    checkToolOffered(choice.name, offered, "tool_choice.name");
  }
}

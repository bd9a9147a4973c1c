import * as z from "zod";
import { Refusal } from "../../../core/errors.js";
import type { JsonObject } from "../../../core/json.js";
import type { Checks } from "../../admission.js";
import { asObject, objectsIn } from "../../common/lenient.js";
import {
  anyObject,
  byType,
  CallLedger,
  checkEffort,
  checkToolOffered,
  refuse,
  shapeCheck,
  textOrList,
  toolChoice,
  toolName,
} from "../../common/validation.js";
import { checkStreamOptions, samplingShape } from "../chunks/request.js";

const checkShape = shapeCheck(() => {
  const content = textOrList(
    byType({ text: { text: z.string() }, image_url: { image_url: z.object({ url: z.string() }) } }),
  );
  const call = byType({
    function: { id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) },
  });
  const message = z.discriminatedUnion("role", [
    z.object({ role: z.enum(["system", "developer", "user"]), content }),
    z.object({
      role: z.literal("assistant"),
      content: content.nullish(),
      tool_calls: z.array(call).nullish(),
    }),
    z.object({ role: z.literal("tool"), content, tool_call_id: z.string() }),
    z.object({ role: z.literal("function"), content: z.string().nullish(), name: z.string() }),
  ]);
  const definition = z.object({
    name: toolName(),
    description: z.string().nullish(),
    parameters: anyObject().nullish(),
  });
  return z.object({
    ...samplingShape(),
    messages: z.array(message).min(1),
    max_tokens: z.int().min(1).nullish(),
    max_completion_tokens: z.int().min(1).nullish(),
    logprobs: z.boolean().nullish(),
    top_logprobs: z.int().min(0).max(20).nullish(),
    reasoning_effort: z.string().nullish(),
    tools: z.array(byType({ function: { function: definition } })).nullish(),
    tool_choice: toolChoice({ function: z.object({ name: z.string() }) }),
    parallel_tool_calls: z.boolean().nullish(),
    response_format: z
      .discriminatedUnion("type", [
        z.object({ type: z.enum(["text", "json_object"]) }),
        z.object({
          type: z.literal("json_schema"),
          json_schema: z.object({ name: z.string(), schema: anyObject().nullish() }),
        }),
      ])
      .nullish(),
  });
});

function checkToolResults(messages: readonly JsonObject[]): void {
  const ledger = new CallLedger();
  messages.forEach((message, index) => {
    if (message.role === "tool") {
      ledger.result(message.tool_call_id, `messages[${index}].tool_call_id`);
      return;
    }
    ledger.closeRound();
    for (const call of objectsIn(message.tool_calls)) ledger.call(call.id, `messages[${index}].tool_calls`);
  });
  ledger.closeRound();
}

export function validate(request: JsonObject, checks?: Checks): void {
  checkShape(request);
  const efforts = checks?.provider.efforts;
  if (efforts && asObject(request.reasoning).effort != null) {
    throw new Refusal(400, "Chat Completions takes 'reasoning_effort', not 'reasoning'.", {
      param: "reasoning",
    });
  }
  checkEffort(request.reasoning_effort, efforts, "reasoning_effort");
  checkStreamOptions(request);
  checkToolResults(request.messages as JsonObject[]);
  const tools = objectsIn(request.tools);
  if (request.tool_choice === "required" && tools.length === 0) refuse("tool_choice", "no 'tools' are given");
  const choice = asObject(request.tool_choice);
  if (choice.type === "function") {
    const offered = tools.map((tool) => asObject(tool.function).name);
    checkToolOffered(asObject(choice.function).name, offered, "tool_choice.function.name");
  }
}

import * as z from "zod";
import type { JsonObject } from "../../../core/json.js";
import { asObject, objectsIn } from "../../common/lenient.js";
import {
  anyObject,
  between,
  byType,
  CallLedger,
  checkToolOffered,
  refuse,
  shapeCheck,
  textOrList,
  toolName,
} from "../../common/validation.js";

function inputShape(): z.ZodRawShape {
  const text = { text: z.string() };
  const block = byType({
    text,
    image: { source: anyObject() },
    thinking: { thinking: z.string(), signature: z.string() },
    tool_use: { id: z.string(), name: z.string(), input: anyObject() },
    tool_result: { tool_use_id: z.string(), content: textOrList(byType({ text })).nullish() },
  });
  const message = z.object({ role: z.enum(["user", "assistant", "system"]), content: textOrList(block) });
  const custom = { name: toolName(), description: z.string().nullish(), input_schema: anyObject() };
  const format = byType({ json_schema: { schema: anyObject() } }).nullish();
  return {
    model: z.string().min(1),
    messages: z.array(message).min(1),
    system: textOrList(byType({ text })).nullish(),
    tools: z.array(byType({ custom }, () => "custom")).nullish(),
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

const checkCountShape = shapeCheck(() => z.object(inputShape()));

const checkShape = shapeCheck(() =>
  z.object({
    ...inputShape(),
    // Zero is valid: it only fills the prompt cache.
    max_tokens: z.int().min(0),
    stream: z.boolean().nullish(),
    stop_sequences: z.array(z.string()).nullish(),
    temperature: between(0, 1),
    top_p: between(0, 1),
    top_k: z.int().min(0).nullish(),
    metadata: anyObject().nullish(),
  }),
);

function checkTools(request: JsonObject): void {
  const ledger = new CallLedger();
  const messages = request.messages as JsonObject[];
  messages.forEach(({ role, content }, index) => {
    // Neighbours with one role count as one turn.
    if (role === "assistant" && messages[index - 1]?.role !== role) ledger.closeRound();
    objectsIn(content).forEach((block, position) => {
      if (block.type !== "tool_use" && block.type !== "tool_result") return;
      const param = `messages[${index}].content[${position}]`;
      if (block.type === "tool_use") ledger.call(block.id, param);
      else ledger.result(block.tool_use_id, `${param}.tool_use_id`, request.thread != null);
    });
  });
  ledger.closeRound();

  const choice = asObject(request.tool_choice);
  const offered = objectsIn(request.tools).map((tool) => tool.name);
  if (choice.type === "any" && offered.length === 0) refuse("tool_choice", "no 'tools' are given");
  // A toolset has no name, and does not list the tools in it.
  if (choice.type === "tool" && !offered.includes(undefined)) {
    checkToolOffered(choice.name, offered, "tool_choice.name");
  }
}

export function validate(request: JsonObject): void {
  checkShape(request);
  checkTools(request);
}

/** Throws a 400 `Refusal` for an invalid `count_tokens` body, which has no `max_tokens`. */
export function validateCountTokens(request: JsonObject): void {
  checkCountShape(request);
  checkTools(request);
}

import * as z from "zod";
import { Refusal } from "../../support/errors.js";
import type { JsonObject } from "../../support/json.js";
import { anyObject, shapeCheck } from "../common/validation.js";
import { shapeRefusal } from "./style.js";

/** Ollama refuses little but a value of the wrong type: any role, and any order of messages, will do. */
const checkShape = shapeCheck(() => {
  const text = z.string().nullish();
  const texts = z.array(z.string()).nullish();
  const call = z.object({ function: z.object({ name: text, arguments: anyObject().nullish() }).nullish() });
  const message = z.object({ role: text, content: text, images: texts, tool_calls: z.array(call).nullish() });
  const levels = z.literal([true, false, "low", "medium", "high", "max"]);
  return z.object({
    messages: z.array(message).nullish(),
    prompt: text,
    system: text,
    tools: z.array(anyObject()).nullish(),
    format: z.union([z.literal(["", "json"]), anyObject()], 'expected "json" or a JSON Schema').nullish(),
    think: levels.nullish(),
    options: z
      .object({ num_predict: z.number().nullish(), temperature: z.number().nullish(), stop: texts })
      .nullish(),
  });
}, shapeRefusal);

export function modelOf({ model }: JsonObject): string {
  if (typeof model === "string" && model) return model;
  throw new Refusal(400, "model is required");
}

export function validate(request: JsonObject): void {
  checkShape(request);
  modelOf(request);
}

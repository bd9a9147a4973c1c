import type { Finish } from "../../../core/answer.js";
import type { JsonObject } from "../../../support/json.js";
import type { Decoded } from "../../codec.js";
import { Allowance, scaledUsage } from "../../common/allowance.js";
import { asString, errorMessage, objectsIn } from "../../common/lenient.js";
import { readUsage } from "../../common/usage.js";
import type { ChunkFormat } from "./format.js";

function finishOf(reason: unknown): Finish | undefined {
  if (!reason) return undefined;
  if (reason === "length" || reason === "model_length") return "length";
  if (reason === "tool_calls" || reason === "function_call") return "tool_calls";
  // Other providers have their own words for a natural end, such as "eos".
  return reason === "content_filter" ? reason : "stop";
}

export function decodeChoices(format: ChunkFormat, body: JsonObject): Decoded {
  return {
    id: asString(body.id),
    model: asString(body.model),
    choices: objectsIn(body.choices).map((choice) => ({
      parts: format.partsOf(choice, body),
      finish: finishOf(choice.finish_reason),
      finishReason: asString(choice.finish_reason),
    })),
    usage: readUsage(body.usage, "prompt", "completion"),
    error: errorMessage(body.error),
  };
}

export function endChoicesEarly(
  format: ChunkFormat,
  body: JsonObject,
  finish: Finish,
  keep: number,
): JsonObject {
  const choices = objectsIn(body.choices).map((choice) => {
    const allowance = new Allowance(format.partsOf(choice), keep);
    const trimmed = { ...format.trim(choice, allowance), finish_reason: finish };
    return allowance.isSpent && choice.logprobs ? { ...trimmed, logprobs: null } : trimmed;
  });
  return { ...body, choices, ...scaledUsage(body, "completion_tokens", keep) };
}

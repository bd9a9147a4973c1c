import type { Usage } from "../../core/answer.js";
import type { JsonObject } from "../../support/json.js";
import { isObject } from "../../support/json.js";
import { asNumber, asObject } from "./lenient.js";

/** Usage whose counts are called `<input>_tokens` and `<output>_tokens`, with reasoning in the output's details. */
export function readUsage(usage: unknown, input = "input", output = "output"): Usage | undefined {
  if (!isObject(usage)) return undefined;
  return {
    input: asNumber(usage[`${input}_tokens`]) ?? 0,
    output: asNumber(usage[`${output}_tokens`]) ?? 0,
    reasoning: asNumber(asObject(usage[`${output}_tokens_details`]).reasoning_tokens) ?? 0,
  };
}

export function tokenUsage({ input, output }: Pick<Usage, "input" | "output">): JsonObject {
  return { input_tokens: input, output_tokens: output, total_tokens: input + output };
}

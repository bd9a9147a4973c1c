import * as z from "zod";
import type { JsonObject } from "../../../support/json.js";
import { asObject } from "../../common/lenient.js";
import { readCount } from "../../common/prompt.js";
import { quotable } from "../../common/shape-wording.js";
import { between, MOST_CHOICES, reject } from "../../common/validation.js";

/** The fields that Chat and Completions have in common. */
export function samplingShape(): z.ZodRawShape {
  return {
    model: z.string().min(1),
    stream: z.boolean().nullish(),
    stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
    n: z.int().min(1).max(MOST_CHOICES).nullish(),
    stop: z.union([z.string(), z.array(z.string()).max(4)], "expected a string or an array").nullish(),
    temperature: between(0, 2),
    top_p: between(0, 1),
    frequency_penalty: between(-2, 2),
    presence_penalty: between(-2, 2),
    seed: z.number().nullish(),
    user: z.string().nullish(),
  };
}

export function checkStreamOptions(request: JsonObject): void {
  if (request.stream_options != null && request.stream !== true) {
    reject("The 'stream_options' parameter is only allowed when 'stream' is enabled.", "stream_options");
  }
}

export function checkLogitBias({ logit_bias }: JsonObject): void {
  for (const [token, bias] of Object.entries(asObject(logit_bias))) {
    if (!/^\d+$/.test(token)) {
      reject(
        `Invalid key in 'logit_bias': ${quotable(token)}. You should only be submitting non-negative integers.`,
        "logit_bias",
      );
    }
    if (typeof bias === "number" && Math.abs(bias) > 100)
      reject(`Logit bias value ${bias} is invalid or outside of range [-100, 100]`, "logit_bias");
  }
}

export function readChoices(request: JsonObject): number {
  return Math.min(readCount(request.n) || 1, MOST_CHOICES);
}

import * as z from "zod";
import type { Prompt } from "../../../core/prompt.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import type { Checks } from "../../admission.js";
import { fieldFinder } from "../../common/fields.js";
import { asString } from "../../common/lenient.js";
import { barePrompt, readCount, readStop } from "../../common/prompt.js";
import { refuse, reject, shapeCheck } from "../../common/validation.js";
import { factsOf, lacks } from "../../models/facts.js";
import { checkLogitBias, checkStreamOptions, readChoices, samplingShape } from "../chunks/request.js";

/** Prompts times `n`. */
const MOST_COMPLETIONS = 2048;

const checkShape = shapeCheck(() => {
  const tokens = z.array(z.int()).min(1);
  const prompts = [z.string(), z.array(z.string()).min(1), tokens, z.array(tokens).min(1), z.null()];
  return z.object({
    ...samplingShape(),
    prompt: z.union(prompts, "expected a string, an array of tokens, or an array of either"),
    max_tokens: z.int().min(0).nullish(),
    logprobs: z.int().min(0).nullish(),
    best_of: z.int().min(0).max(20).nullish(),
    echo: z.boolean().nullish(),
    suffix: z.string().nullish(),
  });
});

const findUnknownField = fieldFinder({
  "": `model prompt best_of echo frequency_penalty logit_bias logprobs max_tokens n presence_penalty seed stop stream
    stream_options suffix temperature top_p user !messages !input !max_completion_tokens !tools !response_format`,
});

/** An array of numbers is one prompt, given as tokens. */
function promptsOf({ prompt }: JsonObject): readonly unknown[] {
  return Array.isArray(prompt) && prompt.length > 0 && typeof prompt[0] !== "number" ? prompt : [prompt];
}

export function validate(request: JsonObject, checks?: Checks): void {
  const provider = checks?.provider;
  if (provider?.providerChecks && lacks(factsOf(provider, request.model), "completions")) {
    const message =
      "This is a chat model and not supported in the v1/completions endpoint. Did you mean to use v1/chat/completions?";
    throw new Refusal(404, message, { param: "model" });
  }
  checkShape(request);
  const unknown = provider && findUnknownField(request, provider);
  if (unknown) reject(`Unrecognized request argument supplied: ${unknown[0]}`);
  if (provider?.providerChecks) checkLogitBias(request);
  checkStreamOptions(request);
  if (promptsOf(request).length * readChoices(request) > MOST_COMPLETIONS) {
    refuse("prompt", `the number of prompts times 'n' must be at most ${MOST_COMPLETIONS}`);
  }
}

function promptText(prompt: unknown): string {
  if (!Array.isArray(prompt)) return asString(prompt) ?? "";
  return prompt.filter((token) => typeof token === "number").join(" ");
}

export function readPrompt(request: JsonObject): Prompt {
  const prompts = promptsOf(request);
  return {
    ...barePrompt(
      request,
      prompts.map((prompt) => ({ role: "user", text: promptText(prompt) })),
    ),
    maxTokens: readCount(request.max_tokens),
    stop: readStop(request.stop),
    choices: Math.min(prompts.length * readChoices(request), MOST_COMPLETIONS),
  };
}

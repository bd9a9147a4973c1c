import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { asNumber, asObject, objectsIn } from "../../common/lenient.js";
import { reject } from "../../common/validation.js";
import { lacks, type ModelFacts } from "../../models/facts.js";
import { checkVerbosity, reasonsAt, refuseUnsupported, refuseValue } from "../checks/shared.js";

/** What a model that is reasoning takes only at its default. */
const SAMPLING_DEFAULTS = { top_p: 1, frequency_penalty: 0, presence_penalty: 0, logprobs: false };

function checkReasoning(request: JsonObject, model: ModelFacts): void {
  const { temperature, reasoning_effort: effort } = request;
  if (request.max_tokens != null) refuseUnsupported("max_tokens", " Use 'max_completion_tokens' instead.");
  const result = objectsIn(request.messages).findIndex(({ role }) => role === "function");
  if (result !== -1)
    refuseValue(`messages[${result}].role`, "'function'", "Send a tool's result with the role 'tool'.");
  if (request.parallel_tool_calls != null && lacks(model, "parallel-calls"))
    refuseUnsupported("parallel_tool_calls");
  if (!reasonsAt(model, effort, "reasoning_effort")) return;
  if ((temperature ?? 1) !== 1)
    refuseValue("temperature", temperature, "Only the default (1) value is supported.");
  for (const [field, usual] of Object.entries(SAMPLING_DEFAULTS)) {
    if ((request[field] ?? usual) !== usual) refuseUnsupported(field);
  }
  if (Object.keys(asObject(request.logit_bias)).length > 0) refuseUnsupported("logit_bias");
  const hasFunctions = objectsIn(request.tools).some(({ type }) => type === "function");
  if (effort != null && hasFunctions && lacks(model, "chat-tools-with-effort")) {
    reject(
      `Function tools with reasoning_effort are not supported for ${request.model} in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.`,
      "reasoning_effort",
    );
  }
  // The first reasoning models do take stop sequences.
  const hasStop = request.stop != null && (request.stop as string | string[]).length > 0;
  if (hasStop && !/^o1|^o3-mini/.test(request.model as string)) refuseUnsupported("stop");
}

/** Refuses what a known model lacks. */
export function checkModelFeatures(request: JsonObject, model: ModelFacts): void {
  if (lacks(model, "chat")) {
    const message = lacks(model, "reasoning")
      ? "This is not a chat model and thus not supported in the v1/chat/completions endpoint. Did you mean to use v1/completions?"
      : "This model is only supported in v1/responses and not in v1/chat/completions.";
    throw new Refusal(404, message, { param: "model" });
  }
  if (model.defaultEffort !== undefined) checkReasoning(request, model);
  if (request.reasoning_effort != null && lacks(model, "reasoning")) {
    reject("Unrecognized request argument supplied: reasoning_effort");
  }
  checkVerbosity(model, request.verbosity, "verbosity");
  if (asObject(request.response_format).type === "json_schema" && lacks(model, "json-schema")) {
    reject(
      "Invalid parameter: 'response_format' of type 'json_schema' is not supported with this model.",
      "response_format",
    );
  }
  const asked = asNumber(request.max_completion_tokens ?? request.max_tokens) ?? 0;
  if (model.output !== undefined && asked > model.output) {
    reject(
      `max_tokens is too large: ${asked}. This model supports at most ${model.output} completion tokens, whereas you provided ${asked}.`,
      "max_tokens",
      "invalid_value",
    );
  }
}

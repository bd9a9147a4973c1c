import { formatPath, type JsonObject } from "../../../support/json.js";
import { type Checks, USUAL_REFUSALS } from "../../admission.js";
import { asObject, objectsIn } from "../../common/lenient.js";
import { quotable } from "../../common/shape-wording.js";
import { refuseMissing, reject } from "../../common/validation.js";
import { factsOf, type ModelFacts } from "../../models/facts.js";
import { checkFunctionSchema, checkOutputSchema } from "../checks/schemas.js";
import { checkListedEffort, checkMetadata, mentionsJson } from "../checks/shared.js";
import { checkLogitBias, checkStreamOptions } from "../chunks/request.js";
import { checkOutputs } from "./media.js";
import { checkContent, checkOrder } from "./messages.js";
import { checkModelFeatures } from "./model.js";
import { checkOutline, checkShape, findUnknownField } from "./shape.js";

function refuseWithoutTools(field: string): never {
  reject(`Invalid value for '${field}': '${field}' is only allowed when 'tools' are specified.`, field);
}

function checkToolChoice({ tools, tool_choice: choice }: JsonObject): void {
  const offered = objectsIn(tools);
  const { type, function: named } = asObject(choice);
  if (offered.length === 0 && (choice === "required" || type === "function"))
    refuseWithoutTools("tool_choice");
  const { name } = asObject(named);
  if (type === "function" && !offered.some((tool) => asObject(tool.function).name === name)) {
    const reason = `no function named '${quotable(name)}' was specified in the 'tools' parameter.`;
    reject(`Invalid value for 'tool_choice': ${reason}`, "tool_choice");
  }
}

/** The fields that OpenAI takes only with, or only without, another. */
function checkCombinations(request: JsonObject): void {
  for (const field of ["tool_choice", "parallel_tool_calls"]) {
    if (request[field] != null && request.tools == null) refuseWithoutTools(field);
  }
  if (request.top_logprobs && request.logprobs !== true) {
    reject("The 'top_logprobs' parameter is only allowed when 'logprobs' is enabled.", "top_logprobs");
  }
  if (Object.keys(asObject(request.metadata)).length > 0 && request.store !== true) {
    reject("The 'metadata' parameter is only allowed when 'store' is enabled.", "metadata");
  }
  if (request.max_tokens != null && request.max_completion_tokens != null) {
    const message = "Setting 'max_tokens' and 'max_completion_tokens' at the same time is not supported.";
    reject(message, "max_tokens", "invalid_parameter_combination");
  }
}

function checkAsOpenai(
  request: JsonObject,
  messages: readonly JsonObject[],
  model: ModelFacts | undefined,
): void {
  checkMetadata(request);
  checkLogitBias(request);
  checkCombinations(request);
  if (model) checkModelFeatures(request, model);
  checkContent(messages, model);
  for (const [index, tool] of objectsIn(request.tools).entries()) {
    checkFunctionSchema(asObject(tool.function), `tools[${index}].function.parameters`);
  }
  const format = asObject(request.response_format);
  checkOutputSchema(asObject(format.json_schema), "response_format");
  if (format.type === "json_object" && !mentionsJson(messages)) {
    reject(
      "'messages' must contain the word 'json' in some form, to use 'response_format' of type 'json_object'.",
      "messages",
    );
  }
}

export function validate(request: JsonObject, checks?: Checks): void {
  const provider = checks?.provider;
  if (request.modalities)
    checkOutputs(request, provider?.providerChecks === true, provider && factsOf(provider, request.model));
  if (provider?.lenient) {
    checkOutline(request);
    // A gateway also takes a list of models to try in turn.
    if ((request.model ?? request.models) == null) refuseMissing("model");
    return;
  }
  checkShape(request, provider?.providerChecks);
  if (provider?.efforts && asObject(request.reasoning).effort != null) {
    reject("Chat Completions takes 'reasoning_effort', not 'reasoning'.", "reasoning");
  }
  checkListedEffort(request.reasoning_effort, provider?.efforts, "reasoning_effort");
  const model = provider && factsOf(provider, request.model);
  const unknown = provider && findUnknownField(request, provider);
  if (unknown) {
    // Only the older models are served by the code that says "Unrecognized".
    if (unknown.length > 1 || model?.defaultEffort) throw USUAL_REFUSALS.unknownField(formatPath(unknown));
    reject(`Unrecognized request argument supplied: ${unknown[0]}`);
  }
  checkStreamOptions(request);
  const messages = request.messages as JsonObject[];
  checkOrder(messages);
  checkToolChoice(request);
  if (provider?.providerChecks) checkAsOpenai(request, messages, model);
}

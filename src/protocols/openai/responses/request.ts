import { Refusal } from "../../../support/errors.js";
import { formatPath, type JsonObject } from "../../../support/json.js";
import { type Checks, type Refusals, USUAL_REFUSALS } from "../../admission.js";
import { asArray, asObject, objectsIn } from "../../common/lenient.js";
import { quotable } from "../../common/shape-wording.js";
import { refuse, refuseMissing, reject } from "../../common/validation.js";
import { factsOf, lacks, type ModelFacts } from "../../models/facts.js";
import { checkFunctionSchema, checkOutputSchema } from "../checks/schemas.js";
import {
  checkListedEffort,
  checkMetadata,
  checkVerbosity,
  mentionsJson,
  reasonsAt,
  refuseUnsupported,
} from "../checks/shared.js";
import { readImageOptions } from "../media/image-spec.js";
import { checkItems, checkPairs } from "./items.js";
import { itemType } from "./prompt.js";
import { checkShape, findUnknownField } from "./shape.js";

/** The fields of Chat that OpenAI names the new place of. */
const MOVED = new Map<unknown, string>([
  ["messages", "input"],
  ["response_format", "text.format"],
  ["reasoning_effort", "reasoning.effort"],
  ["verbosity", "text.verbosity"],
]);

export const refusals: Partial<Refusals> = {
  unknownModel: (model, advice, provider) =>
    provider.providerChecks
      ? new Refusal(400, `The requested model '${model}' does not exist.${advice}`, {
          param: "model",
          code: "model_not_found",
        })
      : USUAL_REFUSALS.unknownModel(model, advice, provider),
  contextOverflow: ({ tokens, limit, param }) =>
    new Refusal(
      400,
      `Your input exceeds the context window of this model. Please adjust your input and try again. The context is ${limit} tokens, and the input about ${tokens}.`,
      { param, code: "context_length_exceeded" },
    ),
};

export function checkKnownFields(request: JsonObject, { provider }: Checks): void {
  const accepted = provider.responsesFields;
  const unlisted = accepted && Object.keys(request).find((field) => !accepted.includes(field));
  if (unlisted) {
    const message = `Unsupported parameter: '${unlisted}'. The supported ones are ${accepted.join(", ")}.`;
    reject(message, unlisted, "unsupported_parameter");
  }
  const unknown = accepted ? undefined : findUnknownField(request, provider);
  if (!unknown) return;
  const field = formatPath(unknown);
  if (!MOVED.has(field)) throw USUAL_REFUSALS.unknownField(field);
  const message = `Unsupported parameter: '${field}'. In the Responses API, this parameter has moved to '${MOVED.get(field)}'.`;
  reject(`${message} Try again with the new parameter.`, undefined, "unsupported_parameter");
}

function checkImageTools({ tools }: JsonObject): void {
  for (const [index, tool] of objectsIn(tools).entries())
    if (tool.type === "image_generation") readImageOptions(tool, `tools[${index}].`);
}

function checkToolChoice({ tools, input, tool_choice: choice }: JsonObject): void {
  if (choice === "auto" || choice == null) return;
  // Namespaces, and some input items, hold tools of their own.
  const holders = [...objectsIn(tools), ...objectsIn(input)];
  const offered = [...objectsIn(tools), ...holders.flatMap((holder) => objectsIn(holder.tools))];
  if (choice === "required" && offered.length === 0) {
    reject("Tool choice 'required' must be specified with 'tools' parameter.", "tool_choice");
  }
  const { type, name } = asObject(choice);
  if ((type === "function" || type === "custom") && !offered.some((tool) => tool.name === name)) {
    reject(`Tool choice '${quotable(name)}' not found in 'tools' parameter.`, "tool_choice");
  }
}

function checkModelFeatures(request: JsonObject, model: ModelFacts): void {
  const { effort } = asObject(request.reasoning);
  const text = asObject(request.text);
  if (effort != null && lacks(model, "reasoning")) refuseUnsupported("reasoning.effort");
  if (reasonsAt(model, effort, "reasoning.effort")) {
    for (const field of ["temperature", "top_p"]) {
      if ((request[field] ?? 1) !== 1)
        reject(`Unsupported parameter: '${field}' is not supported with this model.`, field);
    }
    if (asArray(request.include).includes("message.output_text.logprobs")) {
      reject("logprobs are not supported with reasoning models.", "include", "unsupported_parameter");
    }
  }
  const barred = objectsIn(request.tools).flatMap(
    ({ type }) => /^(?:web_search|image_gen)/.exec(String(type)) ?? [],
  );
  if (effort === "minimal" && barred.length > 0)
    reject(
      `The following tools cannot be used with reasoning.effort 'minimal': ${barred.join(", ")}.`,
      "tools",
    );
  checkVerbosity(model, text.verbosity, "text.verbosity");
  if (asObject(text.format).type === "json_schema" && lacks(model, "json-schema")) {
    reject(
      `Invalid parameter: 'text.format' of type 'json_schema' is not supported with model version \`${request.model}\`.`,
      "text.format",
    );
  }
}

/** `known` is the whole conversation, if all of it is known. */
function checkAsOpenai(
  request: JsonObject,
  known: readonly JsonObject[] | undefined,
  model: ModelFacts | undefined,
): void {
  checkMetadata(request);
  if (model) checkModelFeatures(request, model);
  checkItems(objectsIn(request.input), request.store !== false, model);
  for (const [index, tool] of objectsIn(request.tools).entries()) {
    if (tool.type === "function") checkFunctionSchema(tool, `tools[${index}].parameters`);
  }
  const format = asObject(asObject(request.text).format);
  if (format.type === "json_schema") checkOutputSchema(format, "text.format.schema", "invalid_json_schema");
  // The instructions do not count.
  if (format.type === "json_object" && known && !mentionsJson(known)) {
    reject(
      "Response input messages must contain the word 'json' in some form to use 'text.format' of type 'json_object'.",
      "input",
    );
  }
}

export function validate(request: JsonObject, checks?: Checks): void {
  const provider = checks?.provider;
  if (checks) checkKnownFields(request, checks);
  checkShape(request, provider?.providerChecks);
  checkListedEffort(asObject(request.reasoning).effort, provider?.efforts, "reasoning.effort");
  checkImageTools(request);
  // A stored prompt can supply the model, the input and the tools.
  const { input, prompt } = request;
  const continues = Boolean(request.previous_response_id || request.conversation);
  if (!prompt) {
    if (request.model == null) refuseMissing("model");
    if (!continues && input == null) refuseMissing("input");
    if (!continues && Array.isArray(input) && input.length === 0) refuse("input", "it is empty");
    checkToolChoice(request);
  }
  const items = [
    ...(checks?.history ?? []),
    ...(typeof input === "string" ? [{ content: input }] : objectsIn(input)),
  ];
  // A reference may stand for any call, result or message.
  const hasReference = items.some((item) => itemType(item) === "item_reference");
  const isWhole = !hasReference && !prompt && (!continues || checks?.history !== undefined);
  if (!hasReference) checkPairs(items, isWhole, !provider?.providerChecks && !continues);
  if (provider?.providerChecks)
    checkAsOpenai(request, isWhole ? items : undefined, factsOf(provider, request.model));
}

import type { JsonObject } from "../../../support/json.js";
import type { Checks } from "../../admission.js";
import { asObject, objectsIn } from "../../common/lenient.js";
import { quotable } from "../../common/shape-wording.js";
import { reject } from "../../common/validation.js";
import { factsOf } from "../../models/facts.js";
import { checkMessages, checkPairs, checkText } from "./conversation.js";
import { checkSchemas } from "./schemas.js";
import { checkSettings } from "./settings.js";
import { checkCountShape, checkShape, findUnknownField } from "./shape.js";

function checkToolChoice({ tools, tool_choice }: JsonObject): void {
  const { type, name } = asObject(tool_choice);
  const offered = objectsIn(tools).map((tool) => tool.name);
  if (type === "any" && offered.length === 0)
    reject("tool_choice.any may only be specified while providing tools");
  // A toolset has no name, and does not list the tools in it.
  if (type === "tool" && !offered.includes(undefined) && !offered.includes(name)) {
    reject(`tool_choice.name: Tool '${quotable(name)}' not found in provided tools`);
  }
}

function check(request: JsonObject, checks: Checks | undefined, shape: typeof checkShape): void {
  const isStrict = checks?.provider.providerChecks ?? false;
  // A cloud that resells the models takes the version in the body.
  if (
    checks &&
    !checks.provider.anyField &&
    !(checks.headers["anthropic-version"] ?? request.anthropic_version)
  ) {
    reject("anthropic-version: header is required");
  }
  shape(request, isStrict);
  const unknown = checks && findUnknownField(request, checks.provider);
  if (unknown) reject(`${unknown.join(".")}: Extra inputs are not permitted`);
  const messages = request.messages as JsonObject[];
  if (checks && isStrict) {
    const model = factsOf(checks.provider, request.model);
    if (Array.isArray(request.system)) checkText(request.system, "system");
    checkMessages(messages, model);
    checkSchemas(request);
    checkSettings(request, model, checks.headers);
  }
  checkPairs(messages, isStrict, request.thread != null);
  checkToolChoice(request);
}

export function validate(request: JsonObject, checks?: Checks): void {
  check(request, checks, checkShape);
}

export function validateCountTokens(request: JsonObject, checks?: Checks): void {
  check(request, checks, checkCountShape);
}

import { jsonReply } from "../../core/reply.js";
import type { JsonObject } from "../../support/json.js";
import { checkModel } from "../admission.js";
import type { Action, Handler, HandlerContext } from "../protocol.js";
import { withExtraFields } from "./extra-fields.js";

function describe(id: string, { provider, style }: HandlerContext): JsonObject {
  return withExtraFields(style.describeModel(id, provider), provider.dialect.modelFields);
}

const list: Handler = (context) => {
  const body = context.style.listModels(context.provider.models.map((id) => describe(id, context)));
  return () => jsonReply(withExtraFields(body, context.provider.dialect.modelListFields));
};

const retrieve: Handler = (context) => {
  const { model = "" } = context.params;
  checkModel(context, model);
  return () => jsonReply(describe(model, context));
};

/** The list of models, and each one, in the provider's own style. */
export const MODELS: readonly Action[] = [
  { method: "GET", handle: list },
  { method: "GET", suffix: "/{+model}", handle: retrieve },
];

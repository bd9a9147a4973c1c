import { Refusal } from "../../core/errors.js";
import { plainReply } from "../../core/reply.js";
import type { Action, Handler } from "../protocol.js";

const list: Handler = ({ provider, style }) => {
  const body = style.listModels(provider.models.map((id) => style.describeModel(id, provider)));
  return () => plainReply(200, JSON.stringify(body));
};

const retrieve: Handler = ({ provider, style, params: { model = "" } }) => {
  const { name, models, anyModel } = provider;
  if (!anyModel && !models.includes(model)) {
    throw new Refusal(404, `The model '${model}' does not exist. ${name} has: ${models.join(", ")}.`, {
      param: "model",
      code: "model_not_found",
    });
  }
  return () => plainReply(200, JSON.stringify(style.describeModel(model, provider)));
};

/** The list of models, and each one, in the provider's own style. */
export const MODELS: readonly Action[] = [
  { method: "GET", handle: list },
  { method: "GET", suffix: "/{model}", handle: retrieve },
];

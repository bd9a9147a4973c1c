import { plainReply } from "../../core/reply.js";
import { checkModel } from "../admission.js";
import type { Action, Handler } from "../protocol.js";

const list: Handler = ({ provider, style }) => {
  const body = style.listModels(provider.models.map((id) => style.describeModel(id, provider)));
  return () => plainReply(200, JSON.stringify(body));
};

const retrieve: Handler = ({ provider, style, params: { model = "" } }) => {
  checkModel({ provider, style }, model);
  return () => plainReply(200, JSON.stringify(style.describeModel(model, provider)));
};

/** The list of models, and each one, in the provider's own style. */
export const MODELS: readonly Action[] = [
  { method: "GET", handle: list },
  { method: "GET", suffix: "/{model}", handle: retrieve },
];

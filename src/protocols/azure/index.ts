import { chatCodec } from "../openai/chat/index.js";
import { completionsCodec } from "../openai/completions/index.js";
import { embeddings } from "../openai/embeddings.js";
import { AUDIO, IMAGES } from "../openai/media/index.js";
import type { Action, Protocol } from "../protocol.js";
import { withContentFilter } from "./filters.js";
import { azureStyle } from "./style.js";

/** A deployment in the URL takes the place of the body's model. */
const read: NonNullable<Action["read"]> = (body, { deployment }) =>
  deployment ? { ...body, model: deployment } : body;

function deployed(folder: string, actions: readonly Action[]): Action[] {
  const below = actions.filter(({ suffix }) => suffix);
  return below.map(({ usualPath, ...action }) => ({
    ...action,
    suffix: folder + action.suffix,
    read: (body, params, request) => read(action.read?.(body, params, request) ?? body, params, request),
  }));
}

export const azureProtocol = {
  styles: { azure: azureStyle },
  codecs: {},
  endpoints: {
    azure_deployment: [
      { method: "POST", suffix: "/chat/completions", read, codec: withContentFilter(chatCodec) },
      { method: "POST", suffix: "/completions", read, codec: withContentFilter(completionsCodec) },
      { method: "POST", suffix: "/embeddings", read, handle: embeddings },
      ...deployed("/audio", AUDIO),
      ...deployed("/images", IMAGES),
    ],
  },
} satisfies Protocol;

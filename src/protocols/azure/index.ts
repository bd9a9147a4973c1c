import { chatCodec } from "../openai/chat/index.js";
import { completionsCodec } from "../openai/completions/index.js";
import { embeddings } from "../openai/embeddings.js";
import type { Action, Protocol } from "../protocol.js";
import { withContentFilter } from "./filters.js";
import { azureStyle } from "./style.js";

/** A deployment in the URL takes the place of the body's model. */
const read: Action["read"] = (body, { deployment }) => (deployment ? { ...body, model: deployment } : body);

export const azureProtocol = {
  styles: { azure: azureStyle },
  codecs: {},
  endpoints: {
    azure_deployment: [
      { method: "POST", suffix: "/chat/completions", read, codec: withContentFilter(chatCodec) },
      { method: "POST", suffix: "/completions", read, codec: withContentFilter(completionsCodec) },
      { method: "POST", suffix: "/embeddings", read, handle: embeddings },
    ],
  },
} satisfies Protocol;

import type { Framing } from "../../core/framing.js";
import { chunkedEventStream, eventStream } from "../../framing/eventstream.js";
import type { Action, Protocol } from "../protocol.js";
import { converseCodec } from "./converse/index.js";
import { countTokens, isTitanEmbedding, titanEmbedding } from "./handlers.js";
import { invokeCodec, isMessagesRequest } from "./invoke.js";
import { MANTLE } from "./mantle.js";
import { bedrockStyle } from "./style.js";

/** The URL names the model, and says whether the answer is a stream. */
function operation(name: string, framing?: Framing): Action {
  return {
    method: "POST",
    suffix: `/${name}`,
    usualPath: new RegExp(`^/model/(?<model>.+)/${name}$`),
    style: bedrockStyle,
    read: (body, { model }) => ({ ...body, model, stream: framing !== undefined }),
    ...(framing && { framing: () => framing }),
  };
}

const ANTHROPIC_MODELS = { codec: invokeCodec, takes: isMessagesRequest };

export const bedrockProtocol = {
  styles: { bedrock: bedrockStyle },
  codecs: { converse: converseCodec },
  endpoints: {
    bedrock_mantle: MANTLE,
    bedrock: [
      { ...operation("converse"), codec: converseCodec },
      { ...operation("converse-stream", eventStream), codec: converseCodec },
      { ...operation("invoke"), ...ANTHROPIC_MODELS },
      { ...operation("invoke-with-response-stream", chunkedEventStream), ...ANTHROPIC_MODELS },
      { ...operation("invoke"), handle: titanEmbedding, takes: isTitanEmbedding },
      { ...operation("count-tokens"), handle: countTokens },
    ],
  },
} satisfies Protocol;

import type { Framing } from "../../core/framing.js";
import { chunkedEventStream, eventStream } from "../../framing/eventstream.js";
import type { Action, Protocol } from "../protocol.js";
import { llamaCodec } from "../text/formats.js";
import { converseCodec } from "./converse/index.js";
import { countTokens, INVOKED_HANDLERS } from "./handlers.js";
import { INVOKED } from "./invoke.js";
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

export const bedrockProtocol = {
  styles: { bedrock: bedrockStyle },
  codecs: { converse: converseCodec, text: llamaCodec },
  endpoints: {
    bedrock_mantle: MANTLE,
    bedrock: [
      { ...operation("converse"), codec: converseCodec },
      { ...operation("converse-stream", eventStream), codec: converseCodec },
      ...[...INVOKED_HANDLERS, ...INVOKED].map((family) => ({ ...operation("invoke"), ...family })),
      ...INVOKED.map((family) => ({
        ...operation("invoke-with-response-stream", chunkedEventStream),
        ...family,
      })),
      { ...operation("count-tokens"), handle: countTokens },
    ],
  },
} satisfies Protocol;

// Nova's own format is Converse's, with each event's name in its data.

import { PADDING } from "../../framing/eventstream.js";
import type { JsonObject } from "../../support/json.js";
import { stringifyExact } from "../../support/json-text.js";
import type { Codec } from "../codec.js";
import { fieldsJson } from "../common/events.js";
import { asObject, parseObject } from "../common/lenient.js";
import { type Envelope, onInvoke } from "./carriage.js";
import { bodyOf } from "./converse/encode.js";
import { converseCodec } from "./converse/index.js";

/** Each of Converse's events ends with this. Here the chunk around an event has the padding. */
const PADDED_END = `,${fieldsJson(PADDING)}}`;

const ENVELOPE: Envelope = {
  seal(event) {
    const fields = event.data.slice(0, -PADDED_END.length);
    const extras = event.event === "metadata" ? ',"trace":{}' : "";
    return { ...event, data: `{"${event.event}":${fields}${extras}}}` };
  },
  open(event) {
    const [name, fields] = Object.entries(parseObject(event.data) ?? {})[0] ?? [];
    return name ? { event: name, data: stringifyExact(fields) } : event;
  },
};

/** It also takes the older names of its settings. */
function asConverse(request: JsonObject): JsonObject {
  const { max_new_tokens, maxTokens = max_new_tokens, ...settings } = asObject(request.inferenceConfig);
  return { ...request, inferenceConfig: { ...settings, maxTokens }, additionalModelRequestFields: request };
}

export const novaCodec: Codec = onInvoke(
  {
    ...converseCodec,
    validate: (request) => converseCodec.validate(asConverse(request)),
    readPrompt: (request) => converseCodec.readPrompt(asConverse(request)),
    encodePlain: (answer, { request }) => stringifyExact({ ...bodyOf(answer, request), metrics: undefined }),
  },
  ENVELOPE,
);

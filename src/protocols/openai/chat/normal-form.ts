import type { JsonObject } from "../../../support/json.js";
import { asList, contentOf, eachOf, objectOf, withoutNulls } from "../../common/spelling.js";

const part = objectOf({ fields: { image_url: objectOf({ defaults: { detail: "auto" } }) } });

const message = objectOf({
  defaults: { content: "", tool_calls: [], annotations: [] },
  fields: {
    content: contentOf(part, "text"),
    // A client that joins a stream's deltas may leave their index in.
    tool_calls: eachOf(objectOf({ defaults: { type: "function" }, fields: { index: () => undefined } })),
  },
});

/** What Chat shares with Completions. Every host has these defaults. */
export const SAMPLING_DEFAULTS = {
  stream: false,
  stream_options: {},
  n: 1,
  stop: [],
  logit_bias: {},
};

export const SAMPLING_FIELDS = {
  stop: asList,
  stream_options: objectOf({ defaults: { include_usage: false } }),
};

export const normalForm: (body: JsonObject) => JsonObject = objectOf({
  defaults: {
    ...SAMPLING_DEFAULTS,
    logprobs: false,
    tools: [],
    tool_choice: "auto",
    response_format: { type: "text" },
    modalities: ["text"],
    service_tier: "auto",
    store: false,
  },
  fields: {
    ...SAMPLING_FIELDS,
    messages: eachOf(message),
    tools: eachOf(
      objectOf({ fields: { function: objectOf({ defaults: { strict: false, description: "" } }) } }),
    ),
    response_format: withoutNulls,
  },
});

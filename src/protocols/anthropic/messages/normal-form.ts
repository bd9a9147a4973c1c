import type { JsonObject } from "../../../core/json.js";
import { contentOf, eachOf, objectOf, withoutNulls } from "../../common/spelling.js";

const text = contentOf(withoutNulls, "text");
const block = objectOf({ defaults: { is_error: false, citations: [] }, fields: { content: text } });

/** `cache_control` stays: it changes the usage that an answer reports. */
export const normalForm: (body: JsonObject) => JsonObject = objectOf({
  defaults: {
    stream: false,
    temperature: 1,
    system: [],
    stop_sequences: [],
    tools: [],
    tool_choice: { type: "auto" },
    service_tier: "auto",
  },
  fields: {
    system: (value) => text(value) || undefined,
    messages: eachOf(objectOf({ fields: { content: contentOf(block, "text") } })),
    tools: eachOf(objectOf({ defaults: { type: "custom" } })),
    tool_choice: objectOf({ defaults: { disable_parallel_tool_use: false } }),
  },
});

import { isObject, type JsonObject } from "../../../support/json.js";
import { contentOf, eachOf, objectOf, type Respell, withoutNulls } from "../../common/spelling.js";

const part = objectOf({ defaults: { annotations: [], logprobs: [], detail: "auto" } });
const content = contentOf(part, "input_text", "output_text");
const defaults = { type: "message", status: "completed" };
const ownItem = objectOf({ defaults, fields: { content, output: content, id: () => undefined } });
const storedItem = objectOf({ defaults });

/** The id of an item that brings nothing of its own says which stored item is meant. */
const item: Respell = (value) =>
  (isObject(value) && (value.role || value.call_id) ? ownItem : storedItem)(value);

const items = eachOf(item);

/** One message of the user's, with only a text, is that text. */
const input: Respell = (value) => {
  const list = items(value);
  const [only] = Array.isArray(list) && list.length === 1 ? list : [];
  const isText = isObject(only) && only.role === "user" && typeof only.content === "string";
  return isText && Object.keys(only).length === 2 ? only.content : list;
};

export const normalForm: (body: JsonObject) => JsonObject = objectOf({
  defaults: {
    stream: false,
    instructions: "",
    stream_options: {},
    tools: [],
    tool_choice: "auto",
    include: [],
    truncation: "disabled",
    background: false,
    store: true,
    service_tier: "auto",
    reasoning: {},
    text: {},
  },
  fields: {
    input,
    tools: eachOf(objectOf({ defaults: { description: "" } })),
    reasoning: withoutNulls,
    text: objectOf({ defaults: { format: { type: "text" } } }),
    conversation: (value) => (isObject(value) ? value.id : value),
  },
});

import { isObject, type JsonObject } from "../../support/json.js";
import { itemsIn } from "./items.js";
import { objectsAt, type Quirk } from "./quirk.js";

export const toolNoIndex: Quirk = {
  description: "The fragments of a tool call have no index.",
  formats: ["chat"],
  editor: () => (chunk) => {
    for (const call of objectsAt(chunk.choices).flatMap(callsIn)) call.index = undefined;
  },
};

export const toolBlankId: Quirk = {
  description: "The later fragments of a tool call have an empty id and name.",
  formats: ["chat"],
  editor: () => (chunk) => {
    for (const call of objectsAt(chunk.choices).flatMap(callsIn)) {
      call.id ??= "";
      if (isObject(call.function)) call.function.name ??= "";
    }
  },
};

/** Each call keeps half of its first fragment: that is unfinished for certain, with no need to read ahead. */
export const unfinishedToolArguments: Quirk = {
  description: "A tool call's arguments stop in mid-JSON, and the stream ends as usual.",
  formats: ["chat", "responses", "messages"],
  withholds: true,
  editor() {
    const kept = new Map<unknown, string>();
    const shorten = (call: unknown, holder: JsonObject, field: string, isFragment: boolean): void => {
      const text = holder[field];
      if (typeof text !== "string" || text === "") return;
      const earlier = kept.get(call);
      if (earlier === undefined) kept.set(call, firstHalf(text));
      holder[field] = isFragment && earlier !== undefined ? "" : kept.get(call);
    };
    return (data) => {
      for (const choice of objectsAt(data.choices)) {
        for (const { index, function: target } of callsIn(choice)) {
          if (isObject(target)) shorten(`${choice.index} ${index}`, target, "arguments", true);
        }
      }
      if (isObject(data.delta)) shorten(data.index, data.delta, "partial_json", true);
      if (data.type === "response.function_call_arguments.delta") shorten(data.item_id, data, "delta", true);
      shorten(data.item_id, data, "arguments", false);
      for (const item of itemsIn(data)) shorten(item.id, item, "arguments", false);
    };
  },
};

function callsIn(choice: JsonObject): JsonObject[] {
  return objectsAt(choice.delta).flatMap((delta) => objectsAt(delta.tool_calls));
}

function firstHalf(text: string): string {
  const characters = [...text];
  return characters.slice(0, Math.ceil(characters.length / 2)).join("");
}

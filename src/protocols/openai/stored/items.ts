import type { JsonObject } from "../../../support/json.js";
import { Random } from "../../../support/random.js";
import { objectsIn } from "../../common/lenient.js";
import { itemType } from "../responses/prompt.js";

const ID_PREFIXES: Record<string, string> = {
  message: "msg",
  function_call: "fc",
  function_call_output: "fco",
};

export function itemsIn(input: unknown): JsonObject[] {
  return typeof input === "string" ? [{ role: "user", content: input }] : objectsIn(input);
}

/** Input items as they are listed: each with a type and an id, and a message's content as parts. */
export function listedItems(items: readonly JsonObject[], seed: unknown): JsonObject[] {
  const random = new Random(seed);
  return items.map((item) => {
    const type = itemType(item);
    const listed = { ...item, id: item.id ?? `${ID_PREFIXES[type] ?? "item"}_${random.id()}`, type };
    if (type !== "message") return listed;
    const { role, content: text } = item;
    const part =
      role === "assistant" ? { type: "output_text", annotations: [], text } : { type: "input_text", text };
    return { status: "completed", ...listed, content: typeof text === "string" ? [part] : text };
  });
}

import type { JsonObject } from "../../support/json.js";
import { namedEvent } from "../common/events.js";
import { objectsAt, type Quirk } from "./quirk.js";

/** The whole output items that a Responses event carries. */
export function itemsIn(data: JsonObject): JsonObject[] {
  return [...objectsAt(data.item), ...objectsAt(data.response).flatMap(({ output }) => objectsAt(output))];
}

export const changingItemIds: Quirk = {
  description: "An output item's id changes from one event to the next.",
  formats: ["responses"],
  editor() {
    let changes = 0;
    return (data) => {
      if (data.type === "response.output_item.added") return;
      if (typeof data.item_id === "string") data.item_id += `_${++changes}`;
      for (const item of itemsIn(data)) if (typeof item.id === "string") item.id += `_${++changes}`;
    };
  },
};

export const eventAfterEnd: Quirk = {
  description: "One more event after the terminal one, as OpenAI sends response.rate_limits.updated.",
  formats: ["responses"],
  after({ type, sequence_number: last }) {
    if (type !== "response.completed" && type !== "response.incomplete") return undefined;
    const sequence_number = typeof last === "number" ? last + 1 : undefined;
    return namedEvent({ type: "response.rate_limits.updated", sequence_number, rate_limits: [] });
  },
};

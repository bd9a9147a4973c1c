import { itemsIn, type Quirk, rewriteEvents } from "./rewrite.js";

export const changingItemIds: Quirk = {
  description: "An output item's id changes from one event to the next.",
  formats: ["responses"],
  apply(reply, injection) {
    let changes = 0;
    return rewriteEvents(reply, injection, (data) => {
      if (data.type === "response.output_item.added") return;
      if (typeof data.item_id === "string") data.item_id += `_${++changes}`;
      for (const item of itemsIn(data)) if (typeof item.id === "string") item.id += `_${++changes}`;
    });
  },
};

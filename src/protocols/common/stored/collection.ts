import { LRUCache } from "lru-cache";
import { jsonReply } from "../../../core/reply.js";
import type { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { LIMITS } from "../../../support/limits.js";
import type { Handler, HandlerContext } from "../../protocol.js";

/** Roughly what the smallest object takes, so that the bound on bytes bounds their number too. */
const OBJECT_BYTES = 8192;

/** A provider's stored objects of one kind, by id. Past the bound the oldest go, as if they had expired. */
export class Collection<Item extends { readonly id: string }> {
  private readonly items = new LRUCache<string, Item>({ maxSize: LIMITS.storedBytes });

  add(item: Item, bytes = 0): Item {
    this.items.set(item.id, item, { size: Math.min(OBJECT_BYTES + bytes, LIMITS.storedBytes) });
    return item;
  }

  get(id: string | undefined): Item | undefined {
    return this.items.peek(id ?? "");
  }

  delete(id: string): void {
    this.items.delete(id);
  }

  /** The newest first. */
  get all(): Item[] {
    return [...this.items.values()];
  }
}

type ItemAnswer<Item> = (item: Item, context: HandlerContext) => object | Promise<object>;

/** The item that the path's `{id}` names. `missing` is the provider's 404. */
export function finderIn<Item extends { readonly id: string }>(
  kind: new () => Collection<Item>,
  missing: (id: string) => Refusal,
): (context: HandlerContext) => Item {
  return ({ params: { id = "" }, storage }) => {
    const item = storage.resource(kind).get(id);
    if (!item) throw missing(id);
    return item;
  };
}

/** A handler that finds an item at once, and answers with JSON about it when its turn comes. */
export function about<Item>(find: (context: HandlerContext) => Item, answer: ItemAnswer<Item>): Handler {
  return (context) => {
    const item = find(context);
    return async () => jsonReply(await answer(item, context));
  };
}

/** A handler that deletes an item, and answers with its id and `fields`. */
export function deleting<Item extends { readonly id: string }>(
  kind: new () => Collection<Item>,
  find: (context: HandlerContext) => Item,
  fields: JsonObject,
): Handler {
  return about(find, ({ id }, { storage }) => {
    storage.resource(kind).delete(id);
    return { id, ...fields };
  });
}

import { LRUCache } from "lru-cache";
import { LIMITS } from "../../../core/limits.js";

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

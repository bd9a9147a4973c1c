import { LRUCache } from "lru-cache";

/** A map that keeps only the entries that were used last. Unlike the library's `max`, this allocates nothing up front. */
export class RecentMap<Key extends {}, Value extends {}> extends LRUCache<Key, Value> {
  constructor(most: number) {
    super({ maxSize: most, sizeCalculation: () => 1 });
  }
}

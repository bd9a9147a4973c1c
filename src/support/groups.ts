/** Sets of items, by key. An empty set is dropped. */
export class Groups<Key, Item> extends Map<Key, Set<Item>> {
  add(key: Key, item: Item): void {
    this.set(key, (this.get(key) ?? new Set<Item>()).add(item));
  }

  remove(key: Key, item: Item): void {
    if (this.get(key)?.delete(item) && this.get(key)?.size === 0) this.delete(key);
  }

  /** A copy, which stays as it is when the group changes. */
  of(key: Key): Item[] {
    return [...(this.get(key) ?? [])];
  }
}

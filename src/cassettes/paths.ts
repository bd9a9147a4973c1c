import { Groups } from "../core/groups.js";
import type { CassetteStore, StoreListener, Summary } from "./store.js";

/** A store's cassettes, by the provider and the path that their requests went to. */
export class CassettePaths implements StoreListener {
  private static readonly byStore = new WeakMap<CassetteStore, CassettePaths>();
  private readonly files = new Groups<string, Summary>();

  /** Gives a promise if files must be read first. */
  static of(store: CassetteStore): CassettePaths | Promise<CassettePaths> {
    store.revision();
    if (store.unreadCount > 0) return store.scan().then(() => CassettePaths.of(store));
    let paths = CassettePaths.byStore.get(store);
    if (!paths) {
      paths = new CassettePaths();
      for (const file of store.known()) paths.add(file);
      store.listeners.add(paths);
      CassettePaths.byStore.set(store, paths);
    }
    return paths;
  }

  at(provider: string, path: string): Summary[] {
    return this.files.of(provider + path);
  }

  add(file: Summary): void {
    this.files.add(file.request.provider + file.request.path, file);
  }

  remove(file: Summary): void {
    this.files.remove(file.request.provider + file.request.path, file);
  }
}

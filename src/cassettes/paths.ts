import { Groups } from "../support/groups.js";
import type { CassetteStore } from "./store.js";
import type { Turn } from "./turn.js";

const byStore = new WeakMap<CassetteStore, Groups<string, Turn>>();

const keyOf = ({ request }: Turn): string => request.provider + request.path;

/** The turns whose requests went to a provider's path. */
export async function turnsSentTo(store: CassetteStore, provider: string, path: string): Promise<Turn[]> {
  await store.scan();
  if (!byStore.has(store)) {
    const groups = new Groups<string, Turn>();
    const add = (turn: Turn): void => groups.add(keyOf(turn), turn);
    store.known().forEach(add);
    store.listeners.add({ add, remove: (turn) => groups.remove(keyOf(turn), turn) });
    byStore.set(store, groups);
  }
  return byStore.get(store)?.of(provider + path) ?? [];
}

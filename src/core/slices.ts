import { setImmediate as nextTurn } from "node:timers/promises";

export const SLICE_MS = 2;

/** Visits every item, giving way every few milliseconds so that open streams stay on time. */
export async function inSlices<Item>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
  let sliceEnd = performance.now() + SLICE_MS;
  for (const item of items) {
    visit(item);
    if (performance.now() > sliceEnd) {
      await nextTurn();
      sliceEnd = performance.now() + SLICE_MS;
    }
  }
}

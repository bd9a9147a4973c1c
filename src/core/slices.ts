import { setImmediate as nextTurn } from "node:timers/promises";

export const SLICE_MS = 2;

/** Lets the requests that have come meanwhile be answered: one turn reads them, and they are queued behind it. */
export async function giveWay(): Promise<void> {
  await nextTurn();
  await nextTurn();
}

/** Visits every item, giving way every few milliseconds so that open streams stay on time. */
export async function inSlices<Item>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
  let sliceEnd = performance.now() + SLICE_MS;
  for (const item of items) {
    visit(item);
    if (performance.now() > sliceEnd) {
      await giveWay();
      sliceEnd = performance.now() + SLICE_MS;
    }
  }
}

import { setImmediate as nextTick } from "node:timers/promises";

export const SLICE_MS = 2;

/** Lets the requests that have come meanwhile be answered: one tick reads them, and they are queued behind it. */
export async function yieldToRequests(): Promise<void> {
  await nextTick();
  await nextTick();
}

/** Visits every item, yielding every few milliseconds so that open streams stay on time. */
export async function inSlices<Item>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
  let sliceEnd = performance.now() + SLICE_MS;
  for (const item of items) {
    visit(item);
    if (performance.now() > sliceEnd) {
      await yieldToRequests();
      sliceEnd = performance.now() + SLICE_MS;
    }
  }
}

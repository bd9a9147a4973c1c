import type { Fault } from "./schema.js";

/** Whether a correct client still gets the whole answer, unchanged, if it waits. */
export function isHarmless({ type }: Fault): boolean {
  return ["delay", "stall", "split", "coalesce", "reframe"].includes(type);
}

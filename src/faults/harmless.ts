import { type Fault, kindOf } from "./schema.js";

/** Whether a correct client still gets the whole answer, unchanged, if it waits. */
export function isHarmless(fault: Fault): boolean {
  return kindOf(fault).isHarmless === true;
}

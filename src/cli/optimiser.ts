import { setFlagsFromString } from "node:v8";
import type { Services } from "../exchange/services.js";

/** How much bytecode a function runs between two of V8's looks at it. `usual` is V8's own default. */
const BUDGET = { usual: 67_584, patient: 1_000_000 };
/** A server that has answered so many is under load, and repays all that V8 can do. */
const SHORT_RUN_REQUESTS = 1500;

/**
 * Most servers answer a few hundred requests and end, before most of V8's optimising has paid for itself. This puts
 * it off until a run proves long. Only Node 20's V8 has the flag. Call it once started: after a flag has changed,
 * Node's own modules load without their compiled form.
 */
export function optimiseLater({ listeners }: Services): void {
  if (!process.versions.v8.startsWith("11.3.")) return;
  setFlagsFromString(`--interrupt-budget=${BUDGET.patient}`);
  let left = SHORT_RUN_REQUESTS;
  listeners.add(function count() {
    if (--left > 0) return;
    listeners.delete(count);
    setFlagsFromString(`--interrupt-budget=${BUDGET.usual}`);
  });
}

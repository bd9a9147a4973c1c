import { setFlagsFromString } from "node:v8";
import type { Services } from "../exchange/services.js";

/** How much bytecode a function runs between two of V8's looks at it. `usual` is V8's own default. */
const BUDGET = { usual: 67_584, patient: 1_000_000 };
/** A server that has answered so many is under load, and repays all that V8 can do. */
const SHORT_RUN_REQUESTS = 1500;

/**
 * A replayed suite ends after a few hundred requests, before most of V8's optimising has paid for itself. This puts it
 * off from the first replay until the run proves long. A function keeps the budget that it was given, so a load test
 * on rules would be slow for seconds if this began sooner. Only Node 20's V8 has the flag.
 */
export function optimiseLater({ listeners }: Services): void {
  if (!process.versions.v8.startsWith("11.3.")) return;
  let requests = 0;
  let isPatient = false;
  listeners.add(function count({ source }) {
    if (!isPatient && source === "cassette") {
      isPatient = true;
      setFlagsFromString(`--interrupt-budget=${BUDGET.patient}`);
    }
    if (++requests < SHORT_RUN_REQUESTS) return;
    listeners.delete(count);
    setFlagsFromString(`--interrupt-budget=${BUDGET.usual}`);
  });
}

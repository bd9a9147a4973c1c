import { systemClock } from "../core/clock.js";
import type { Sink } from "../core/sink.js";

// fetch throws away what it has received but not yet handed over when a connection dies, so the client gets
// time to read. Several short waits, and not one long one, give it turns even on a busy shared event loop.
const GRACE_STEPS = 6;
const GRACE_STEP_MS = 10;

/** Calls back once a client has had time to read what was sent, unless the sink closes first. */
export function afterGrace(sink: Sink, then: () => void): void {
  let cancel: (() => void) | undefined;
  const step = (stepsLeft: number): void => {
    if (stepsLeft === 0) then();
    else cancel = systemClock.at(systemClock.now() + GRACE_STEP_MS, () => step(stepsLeft - 1));
  };
  sink.onClose(() => cancel?.());
  step(GRACE_STEPS);
}

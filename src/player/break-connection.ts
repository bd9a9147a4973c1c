import type { ServerResponse } from "node:http";
import { systemClock } from "../core/clock.js";

// fetch throws away what it has received but not yet handed over when a connection dies, so the client gets
// time to read. Several short waits, and not one long one, give it turns even on a busy shared event loop.
const GRACE_STEPS = 6;
const GRACE_STEP_MS = 10;

/** Kills the connection in mid-body, once the client has what was written. Returns the way to cancel. */
export function breakConnection(response: ServerResponse, isReset: boolean): () => void {
  let cancelTimer: (() => void) | undefined;
  let isCancelled = false;
  const step = (stepsLeft: number): void => {
    const { socket } = response;
    if (isCancelled || !socket) return;
    if (stepsLeft > 0)
      cancelTimer = systemClock.at(systemClock.now() + GRACE_STEP_MS, () => step(stepsLeft - 1));
    // Only plain TCP can be reset: a user's own app may mount us on TLS or a pipe.
    else if (isReset && socket.remotePort && !("encrypted" in socket)) socket.resetAndDestroy();
    else socket.destroy();
  };
  response.write("", () => step(GRACE_STEPS));
  return () => {
    isCancelled = true;
    cancelTimer?.();
  };
}

import { clearInterval, setInterval } from "node:timers";

const TICK_MS = 20;

/** A stretch of a run, and how long it may last. The count begins anew when the name changes. */
export interface Phase {
  readonly name: string;
  readonly limitMs: number;
}

/**
 * Calls back when a phase outlasts its limit. Returns the way to stop.
 * It counts ticks, so the time in which this process could not run is held against no one.
 */
export function watch(currentPhase: () => Phase, onOverdue: () => void): () => void {
  let name: string | undefined;
  let spentMs = 0;
  const timer = setInterval(() => {
    const phase = currentPhase();
    spentMs = phase.name === name ? spentMs + TICK_MS : 0;
    name = phase.name;
    if (spentMs > phase.limitMs) onOverdue();
  }, TICK_MS);
  return () => clearInterval(timer);
}

import { useEffect, useRef, useState } from "preact/hooks";
import type { ApiError } from "./api.js";

/** An answer that is always costly is asked for less often, so that watching takes little of the server's time. */
const REST_FACTOR = 4;
const LONGEST_REST_MS = 2000;
const LATE_MS = 1000;

export interface Polled<Value> {
  readonly value?: Value;
  readonly error?: ApiError;
  /** An answer is overdue, so the value may be out of date. */
  readonly isLate?: boolean;
}

/**
 * Loads a value, and again every `everyMs` until it is final. A new `key` starts over. The old value stays
 * meanwhile, and beside an error, so that nothing flickers or vanishes.
 */
export function usePolled<Value>(
  key: unknown,
  everyMs: number,
  load: (previous: Value | undefined) => Promise<Value>,
  isFinal: (value: Value) => boolean = () => false,
): Polled<Value> {
  const [state, setState] = useState<Polled<Value>>({});
  const newest = useRef({ started: 0, shown: 0 }).current;
  useEffect(() => {
    const round = ++newest.started;
    let isStopped = false;
    let timer: number | undefined;
    let value: Value | undefined;
    let lastCost = 0;
    const poll = async (): Promise<void> => {
      const startedAt = performance.now();
      timer = window.setTimeout(() => setState((old) => ({ ...old, isLate: true })), LATE_MS);
      let error: ApiError | undefined;
      try {
        if (!document.hidden || value === undefined) value = await load(value);
      } catch (thrown) {
        error = thrown as ApiError;
      }
      clearTimeout(timer);
      // Under heavy traffic the key changes before any answer comes, so a late one is better than none.
      if (round < newest.shown || (isStopped && error)) return;
      newest.shown = round;
      setState((old) =>
        old.value === value && old.error === error && !old.isLate
          ? old
          : { value: value ?? old.value, error },
      );
      if (isStopped || (value !== undefined && isFinal(value))) return;
      // One slow answer says nothing about the next.
      const cost = performance.now() - startedAt;
      const rest = Math.min(Math.min(cost, lastCost) * REST_FACTOR, LONGEST_REST_MS);
      lastCost = cost;
      timer = window.setTimeout(poll, Math.max(everyMs, rest));
    };
    void poll();
    return () => {
      isStopped = true;
      clearTimeout(timer);
    };
  }, [key]);
  return state;
}

/** Loads a value once for each `key`, and tries again while that fails. */
export function useLoaded<Value>(key: unknown, load: () => Promise<Value>): Polled<Value> {
  return usePolled(key, LONGEST_REST_MS, load, () => true);
}

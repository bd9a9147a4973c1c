import { useEffect, useState } from "preact/hooks";
import type { ApiError } from "./api.js";

/** A costly answer is asked for less often, so that watching a stream takes little of the server's time. */
const REST_FACTOR = 8;
const LONGEST_REST_MS = 10_000;

export interface Polled<Value> {
  readonly value?: Value;
  readonly error?: ApiError;
}

/**
 * Loads a value, and again every `everyMs` until it is final. A new `key` starts over, and the old value
 * stays meanwhile, so that nothing flickers.
 */
export function usePolled<Value>(
  key: unknown,
  everyMs: number,
  load: (previous: Value | undefined) => Promise<Value>,
  isFinal: (value: Value) => boolean = () => false,
): Polled<Value> {
  const [state, setState] = useState<Polled<Value>>({});
  useEffect(() => {
    let isStopped = false;
    let timer: number | undefined;
    let value: Value | undefined;
    const poll = async (): Promise<void> => {
      const startedAt = performance.now();
      // The first answer also pays for what the server loads on first use.
      const factor = value === undefined ? 0 : REST_FACTOR;
      let error: ApiError | undefined;
      try {
        if (!document.hidden || value === undefined) value = await load(value);
      } catch (thrown) {
        error = thrown as ApiError;
      }
      if (isStopped) return;
      setState((old) => (old.value === value && old.error === error ? old : { value, error }));
      if (value !== undefined && isFinal(value)) return;
      const rest = Math.min((performance.now() - startedAt) * factor, LONGEST_REST_MS);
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

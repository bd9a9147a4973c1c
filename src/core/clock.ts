/** Time is injected, so that tests need not wait for it. */
export interface Clock {
  /** Monotonic milliseconds. */
  now(): number;
  /** Calls back once, at about `deadline`. Returns the way to cancel. */
  at(deadline: number, callback: () => void): () => void;
}

/** Node fires a longer timer at once. */
export const LONGEST_WAIT_MS = 2 ** 31 - 1;

/** To a tenth of a millisecond, as times are stored and shown. */
export function roundedMs(milliseconds: number): number {
  return Math.round(milliseconds * 10) / 10;
}

export const systemClock: Clock = {
  now: () => performance.now(),
  at(deadline, callback) {
    const wait = Math.max(0, Math.ceil(deadline - performance.now()));
    const timer = setTimeout(callback, Math.min(wait, LONGEST_WAIT_MS));
    return () => clearTimeout(timer);
  },
};

/** As Go prints it, which is what OpenAI sends: `120ms`, `1.5s`, `6m0s`. */
export function goDuration(milliseconds: number): string {
  if (milliseconds < 1000) return `${milliseconds}ms`;
  const minutes = Math.floor(milliseconds / 60_000);
  return `${minutes ? `${minutes}m` : ""}${(milliseconds % 60_000) / 1000}s`;
}

const UNIT_MS: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** Go writes a duration as `1m2.5s` or `488µs`. Less than a millisecond counts as none. */
export function readGoDuration(text: string): number {
  const parts = [...text.matchAll(/([\d.]+)(ms|[hms])/g)];
  return parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0);
}

/** About 90 seconds of bare samples. A longer run is not kept. */
const KEPT_BYTES = 4 * 1024 * 1024;

/** Gives `unit` repeated to any length, as the start of one shared buffer, which must never be changed. */
export function repeater(unit: Buffer): (length: number) => Buffer {
  let run = unit;
  return (length) => {
    if (length > KEPT_BYTES) return Buffer.alloc(length, unit);
    if (length > run.length) run = Buffer.alloc(Math.min(2 * length, KEPT_BYTES), unit);
    return run.subarray(0, length);
  };
}

import { repeater } from "./repeated.js";

/** Samples a second, as the providers' voices have them. */
export const SAMPLE_RATE = 24_000;
/** Its period is a whole number of samples in a frame of every format, so one frame can be repeated. */
const PITCH_HZ = 375;
const LOUDNESS = 0x2000;
const CHARS_PER_SECOND = 15;
const SHORTEST_MS = 200;
/** An hour of it is 170 MB, so a longer text gets no longer a tone. */
export const LONGEST_MS = 20 * 60_000;

/** How long a text takes to say. */
export function speakingMs(text: string, speed = 1): number {
  const ms = Math.round((text.length * 1000) / CHARS_PER_SECOND / speed);
  return Math.min(Math.max(ms, SHORTEST_MS), LONGEST_MS);
}

const loops = new Map<number, (length: number) => Buffer>();

/** A fifth of a second, which holds whole periods at any usual rate. */
function loopAt(rate: number): Buffer {
  const loop = Buffer.alloc(2 * Math.ceil(rate / 5));
  for (let index = 0; index < loop.length / 2; index++)
    loop.writeInt16LE(Math.round(LOUDNESS * Math.sin((2 * Math.PI * PITCH_HZ * index) / rate)), 2 * index);
  return loop;
}

/** A steady tone, as 16-bit little-endian mono samples. */
export function tone(ms: number, rate = SAMPLE_RATE): Buffer {
  const repeat = loops.get(rate) ?? repeater(loopAt(rate));
  loops.set(rate, repeat);
  return repeat(2 * Math.round((ms * rate) / 1000));
}

import { bytesOf, cueFrame, type Frame, frameOf } from "../core/frame.js";
import { LIMITS } from "../core/limits.js";
import type { Reel } from "../core/reply.js";

/** `frames` in place of the reel's own, with `edit` applied to the next reel when that is asked for. */
export function continueWith(reel: Reel, frames: readonly Frame[], edit: (next: Reel) => Reel): Reel {
  if (!reel.next) return { frames, ending: reel.ending };
  return {
    frames,
    next: () => {
      const next = reel.next();
      return next instanceof Promise ? next.then(edit) : edit(next);
    },
  };
}

export function prepend(frames: readonly Frame[], reel: Reel): Reel {
  return { ...reel, frames: frames.concat(reel.frames) };
}

export function mapFrames(reel: Reel, map: (frame: Frame) => Frame | Frame[]): Reel {
  return continueWith(reel, reel.frames.flatMap(map), (next) => mapFrames(next, map));
}

/** Holds a body back and hands it over whole. An endless one is handed over in parts, to bound memory. */
export function gather(reel: Reel, release: (frames: readonly Frame[]) => readonly Frame[]): Reel {
  let held: Frame[] = [];
  let bytes = 0;
  const hold = (part: Reel): Reel => {
    for (const frame of part.frames) {
      held.push(frame);
      bytes += sizeOf(frame);
    }
    if (part.next && bytes < LIMITS.captureBytes) return continueWith(part, [], hold);
    const frames = release(held);
    held = [];
    bytes = 0;
    return continueWith(part, frames, hold);
  };
  return hold(reel);
}

/**
 * Replaces the frames from the next event to the `count`th, comments between them included.
 * A stream with too few events is left as it was.
 */
export function editNextEvents(reel: Reel, count: number, edit: (span: Frame[], rest: Reel) => Reel): Reel {
  const span: Frame[] = [];
  let events = 0;
  const seek = (part: Reel): Reel => {
    const passed: Frame[] = [];
    for (const [index, frame] of part.frames.entries()) {
      if (frame.isEvent) events++;
      (events === 0 ? passed : span).push(frame);
      if (events === count) {
        return prepend(passed, edit(span, { ...part, frames: part.frames.slice(index + 1) }));
      }
    }
    return continueWith(part, part.next ? passed : passed.concat(span), seek);
  };
  return seek(reel);
}

export function sizeOf(frame: Frame): number {
  return frame.end - frame.start;
}

/** The cues alone, for frames whose bytes are moved or lost. */
export function cuesOf(frames: readonly Frame[]): Frame[] {
  return frames.flatMap(({ at, cue }) => (cue ? [cueFrame(at, cue)] : []));
}

/** The same place in the stream, with other bytes. */
export function withContent(frame: Frame, content: Buffer | string): Frame {
  return frameOf(frame.at, content, frame);
}

/** The first `size` bytes. They complete no event. */
export function headOf(frame: Frame, size: number): Frame {
  return { ...frame, end: frame.start + size, isEvent: false, tokens: 0 };
}

export function tailOf(frame: Frame, skipped: number): Frame {
  return { ...frame, start: frame.start + skipped, cue: undefined };
}

/** One character a byte, so that a text edit keeps bytes that are not UTF-8. */
export function latin1Of(frame: Frame): string {
  return bytesOf(frame).toString("latin1");
}

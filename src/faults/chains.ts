import { bytesOf, type Frame, frameOf, markerFrame } from "../core/frame.js";
import type { FrameChain } from "../core/reply.js";
import { LIMITS } from "../support/limits.js";

/** `frames` in place of the chain's own, with `edit` applied to the next chain when that is asked for. */
export function continueWith(
  chain: FrameChain,
  frames: readonly Frame[],
  edit: (next: FrameChain) => FrameChain,
): FrameChain {
  if (!chain.next) return { frames, ending: chain.ending };
  return {
    frames,
    next: () => {
      const next = chain.next();
      return next instanceof Promise ? next.then(edit) : edit(next);
    },
  };
}

export function prepend(frames: readonly Frame[], chain: FrameChain): FrameChain {
  return { ...chain, frames: frames.concat(chain.frames) };
}

export function mapFrames(chain: FrameChain, map: (frame: Frame) => Frame | Frame[]): FrameChain {
  return continueWith(chain, chain.frames.flatMap(map), (next) => mapFrames(next, map));
}

/** Holds a body back and hands it over whole. An endless one is handed over in parts, to bound memory. */
export function gather(
  chain: FrameChain,
  release: (frames: readonly Frame[]) => readonly Frame[],
): FrameChain {
  let held: Frame[] = [];
  let bytes = 0;
  const hold = (part: FrameChain): FrameChain => {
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
  return hold(chain);
}

/**
 * Replaces the frames from the next event to the `count`th, comments between them included.
 * A stream with too few events is left as it was.
 */
export function editNextEvents(
  chain: FrameChain,
  count: number,
  edit: (span: [Frame, ...Frame[]], rest: FrameChain) => FrameChain,
): FrameChain {
  const span: Frame[] = [];
  let events = 0;
  const seek = (part: FrameChain): FrameChain => {
    const passed: Frame[] = [];
    for (const [index, frame] of part.frames.entries()) {
      if (frame.isEvent) events++;
      (events === 0 ? passed : span).push(frame);
      if (events === count) {
        return prepend(
          passed,
          edit(span as [Frame, ...Frame[]], { ...part, frames: part.frames.slice(index + 1) }),
        );
      }
    }
    return continueWith(part, part.next ? passed : passed.concat(span), seek);
  };
  return seek(chain);
}

export function sizeOf(frame: Frame): number {
  return frame.end - frame.start;
}

/** The markers alone, for frames whose bytes are moved or lost. */
export function markersOf(frames: readonly Frame[]): Frame[] {
  return frames.flatMap(({ at, marker }) => (marker ? [markerFrame(at, marker)] : []));
}

/** Takes the frames that a fault has changed, and reports it before the first. A marker divides writes. */
export function reportOnce(reached: () => void): (changed: Frame) => Frame | Frame[] {
  let count = 0;
  return (changed) => (count++ === 0 ? [markerFrame(changed.at, { reached }), changed] : changed);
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
  return { ...frame, start: frame.start + skipped, marker: undefined };
}

/** One character a byte, so that a text edit keeps bytes that are not UTF-8. */
export function latin1Of(frame: Frame): string {
  return bytesOf(frame).toString("latin1");
}

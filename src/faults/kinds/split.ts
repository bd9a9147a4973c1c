import * as z from "zod";
import { type Cue, cueFrame, type Frame } from "../../core/frame.js";
import type { Reel } from "../../core/reply.js";
import { wholeFault } from "../kind.js";
import { continueWith, headOf, prepend, sizeOf, tailOf } from "../reels.js";

const DEFAULT_BYTES = 16;
const PIECES_PER_REEL = 256;
const NEXT_WRITE: Cue = { pause: { ms: 0, heartbeats: false } };
/** Back-to-back writes often reach the client as one read, which would mend the character. */
const NEXT_READ: Cue = { pause: { ms: 1, heartbeats: false } };

export const split = wholeFault({
  schema: () =>
    z
      .strictObject({
        type: z.literal("split"),
        bytes: z
          .int()
          .positive()
          .optional()
          .describe(`The size of a write. Default: ${DEFAULT_BYTES}, and a cut in each non-ASCII character.`),
      })
      .describe("The same bytes in small separate writes."),
  stage: "packets",
  isHarmless: true,
  apply: (reply, { reached }, { bytes }) => ({
    ...reply,
    body: prepend([cueFrame(reply.headAt, { reached })], splitReel(reply.body, bytes)),
  }),
});

function splitReel(reel: Reel, bytes: number | undefined): Reel {
  const pieces = piecesOf(reel.frames, bytes);
  const next = (): Reel => {
    const frames: Frame[] = [];
    while (frames.length < PIECES_PER_REEL) {
      const { done, value } = pieces.next();
      if (done) return continueWith(reel, frames, (later) => splitReel(later, bytes));
      frames.push(value);
    }
    return { frames, next };
  };
  return next();
}

function* piecesOf(frames: readonly Frame[], bytes: number | undefined): Generator<Frame, void> {
  for (const frame of frames) {
    if (frame.cue) yield cueFrame(frame.at, frame.cue);
    let rest = frame;
    while (sizeOf(rest) > 0) {
      const size = Math.min(bytes ?? defaultSize(rest), sizeOf(rest));
      const cue = isContinuation(rest.source[rest.start]) ? NEXT_READ : NEXT_WRITE;
      yield { ...(size < sizeOf(rest) ? headOf(rest, size) : rest), cue };
      rest = tailOf(rest, size);
    }
  }
}

function defaultSize({ source, start }: Frame): number {
  const lead = source.subarray(start, start + DEFAULT_BYTES).findIndex((byte) => byte >= 0xc0);
  return lead === -1 ? DEFAULT_BYTES : lead + 1;
}

function isContinuation(byte = 0): boolean {
  return (byte & 0xc0) === 0x80;
}

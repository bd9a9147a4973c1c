import * as z from "zod";
import { type Frame, type Marker, markerFrame } from "../../core/frame.js";
import type { FrameChain } from "../../core/reply.js";
import { continueWith, headOf, prepend, sizeOf, tailOf } from "../chains.js";
import { wholeFault, wholeSchema } from "../kind.js";

const DEFAULT_BYTES = 16;
const PIECES_PER_BATCH = 256;
const NEXT_WRITE: Marker = { pause: { ms: 0, heartbeats: false } };
/** Back-to-back writes often reach the client as one read, which would mend the character. */
const NEXT_READ: Marker = { pause: { ms: 1, heartbeats: false } };

export const split = wholeFault({
  schema: () =>
    wholeSchema("split", "Sends the same bytes in small separate writes, even inside a character.", {
      bytes: z
        .int()
        .positive()
        .optional()
        .describe(`The size of a write. Default: ${DEFAULT_BYTES}, and a cut in each non-ASCII character.`),
    }),
  stage: "packets",
  isHarmless: true,
  apply: (reply, { reached }, { bytes }) => ({
    ...reply,
    body: prepend([markerFrame(reply.headAt, { reached })], splitChain(reply.body, bytes)),
  }),
});

function splitChain(chain: FrameChain, bytes: number | undefined): FrameChain {
  const pieces = piecesOf(chain.frames, bytes);
  const next = (): FrameChain => {
    const frames: Frame[] = [];
    while (frames.length < PIECES_PER_BATCH) {
      const { done, value } = pieces.next();
      if (done) return continueWith(chain, frames, (later) => splitChain(later, bytes));
      frames.push(value);
    }
    return { frames, next };
  };
  return next();
}

function* piecesOf(frames: readonly Frame[], bytes: number | undefined): Generator<Frame, void> {
  for (const frame of frames) {
    if (frame.marker) yield markerFrame(frame.at, frame.marker);
    let rest = frame;
    while (sizeOf(rest) > 0) {
      const size = Math.min(bytes ?? defaultSize(rest), sizeOf(rest));
      const marker = isContinuation(rest.source[rest.start]) ? NEXT_READ : NEXT_WRITE;
      yield { ...(size < sizeOf(rest) ? headOf(rest, size) : rest), marker };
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

// Edits to whole events that keep a stream well formed, whatever its framing.
import { bytesOf, type Frame } from "../core/frame.js";
import type { Framing } from "../core/framing.js";
import type { FrameChain, Reply } from "../core/reply.js";
import { editNextEvents, mapFrames, prepend, sizeOf, withContent } from "./chains.js";
import { editFrom } from "./position.js";

/** The frame of event number `index`, with other data. */
export function withData(frame: Frame, framing: Framing, data: string, index: number): Frame {
  const bytes = bytesOf(frame);
  const [old] = framing.decode(bytes);
  const text = framing.textOf(bytes) ?? "";
  const start = old?.data ? text.lastIndexOf(old.data) : -1;
  // Data that spans several lines of SSE is not there in one piece.
  if (!old || start === -1) return withContent(frame, framing.encode({ event: old?.event, data }, index));
  return withContent(
    frame,
    framing.withText(bytes, text.slice(0, start) + data + text.slice(start + old.data.length)),
  );
}

/** Mends the punctuation of frames that have moved. The first event among them is number `position`. */
function repunctuate(chain: FrameChain, { punctuate }: Framing, position: number): FrameChain {
  if (!punctuate) return chain;
  let index = position;
  return mapFrames(chain, (frame) => {
    if (sizeOf(frame) === 0) return frame;
    return withContent(frame, punctuate(bytesOf(frame), frame.isEvent ? index++ : index));
  });
}

/** Puts other frames in place of the `count` events after `position`, and of the comments between them. */
export function replaceEvents(
  reply: Reply,
  position: number,
  count: number,
  replace: (span: [Frame, ...Frame[]], framing: Framing) => Frame[],
): Reply {
  const { framing } = reply;
  if (!framing) return reply;
  return editFrom(reply, position, (rest) =>
    editNextEvents(rest, count, (span, later) =>
      repunctuate(prepend(replace(span, framing), later), framing, position),
    ),
  );
}

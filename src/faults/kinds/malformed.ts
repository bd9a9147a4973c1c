import * as z from "zod";
import { bytesOf, type Frame, frameOf, markerFrame } from "../../core/frame.js";
import type { Framing } from "../../core/framing.js";
import { tryParse } from "../../core/json.js";
import { editNextEvents, prepend, withContent } from "../chains.js";
import { after, always, placedFault } from "../kind.js";
import { editFrom } from "../position.js";

/** JSON allows this byte nowhere, in or out of a string. */
const STRAY_BYTE = "\u0000";

export const malformed = placedFault({
  schema: () =>
    z
      .strictObject({ type: z.literal("malformed"), after: after() })
      .describe("The next event's JSON broken. The stream goes on."),
  role: "edit",
  withholds: always,
  apply: (reply, { position, reached }) =>
    editFrom(reply, position, (rest, at) => {
      const { framing } = reply;
      if (!framing) return prepend([frameOf(at, STRAY_BYTE, { marker: { reached } })], rest);
      return editNextEvents(rest, 1, (span, later) => {
        const event = span[0] as Frame;
        return prepend([markerFrame(event.at, { reached }), broken(event, framing, position)], later);
      });
    }),
});

function broken(frame: Frame, framing: Framing, index: number): Frame {
  const { event, data } = framing.decode(bytesOf(frame))[0] ?? { data: "" };
  const half = data.slice(0, data.length / 2);
  const isBroken = half !== "" && tryParse(half) === undefined;
  return {
    ...withContent(frame, framing.encode({ event, data: isBroken ? half : `{${half}` }, index)),
    tokens: 0,
  };
}

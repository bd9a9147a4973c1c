import * as z from "zod";
import { type Frame, frameOf, markerFrame, textOf } from "../../core/frame.js";
import { tryParse } from "../../core/json.js";
import { formatEvent, parseEvents } from "../../framing/sse.js";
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
      if (!reply.isStream) return prepend([frameOf(at, STRAY_BYTE, { marker: { reached } })], rest);
      return editNextEvents(rest, 1, (span, later) => {
        const event = span[0] as Frame;
        return prepend([markerFrame(event.at, { reached }), broken(event)], later);
      });
    }),
});

function broken(frame: Frame): Frame {
  const { event, data } = parseEvents(textOf(frame))[0] ?? { data: "" };
  const half = data.slice(0, data.length / 2);
  const isBroken = half !== "" && tryParse(half) === undefined;
  return { ...withContent(frame, formatEvent({ event, data: isBroken ? half : `{${half}` })), tokens: 0 };
}

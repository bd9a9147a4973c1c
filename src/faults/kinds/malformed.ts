import { bytesOf, type Frame, frameOf, markerFrame } from "../../core/frame.js";
import type { Framing } from "../../core/framing.js";
import { tryParse } from "../../support/json.js";
import { prepend } from "../chains.js";
import { replaceEvents, withData } from "../events.js";
import { always, placedFault, placedSchema } from "../kind.js";
import { editFrom } from "../position.js";

/** JSON allows this byte nowhere, in or out of a string. */
const STRAY_BYTE = "\u0000";

export const malformed = placedFault({
  schema: () => placedSchema("malformed", "Breaks the JSON of one event, and then carries on."),
  role: "edit",
  withholds: always,
  apply(reply, { position, reached }) {
    if (!reply.framing) {
      return editFrom(reply, position, (rest, at) =>
        prepend([frameOf(at, STRAY_BYTE, { marker: { reached } })], rest),
      );
    }
    return replaceEvents(reply, position, 1, ([event], framing) => [
      markerFrame(event.at, { reached }),
      broken(event, framing, position),
    ]);
  },
});

function broken(frame: Frame, framing: Framing, index: number): Frame {
  const data = framing.decode(bytesOf(frame))[0]?.data ?? "";
  const half = data.slice(0, data.length / 2);
  const isBroken = half !== "" && tryParse(half) === undefined;
  return { ...withData(frame, framing, isBroken ? half : `{${half}`, index), tokens: 0 };
}

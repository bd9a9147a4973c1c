import * as z from "zod";
import { type Frame, markerFrame } from "../../core/frame.js";
import { editNextEvents, markersOf, prepend } from "../chains.js";
import { after, always, needsStream, placedFault } from "../kind.js";
import { editFrom } from "../position.js";

export const drop = placedFault({
  schema: () => z.strictObject({ type: z.literal("drop"), after: after() }).describe("The next event lost."),
  role: "edit",
  withholds: always,
  objection: needsStream,
  apply: (reply, { position, reached }) =>
    editFrom(reply, position, (rest) =>
      editNextEvents(rest, 1, (span, later) =>
        prepend([...markersOf(span), markerFrame((span[0] as Frame).at, { reached })], later),
      ),
    ),
});

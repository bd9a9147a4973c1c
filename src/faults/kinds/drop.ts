import { markerFrame } from "../../core/frame.js";
import { markersOf } from "../chains.js";
import { replaceEvents } from "../events.js";
import { always, needsStream, placedFault, placedSchema } from "../kind.js";

export const drop = placedFault({
  schema: () => placedSchema("drop", "Leaves out one event of the stream."),
  role: "edit",
  withholds: always,
  objection: needsStream,
  apply: (reply, { position, reached }) =>
    replaceEvents(reply, position, 1, (span) => [...markersOf(span), markerFrame(span[0].at, { reached })]),
});

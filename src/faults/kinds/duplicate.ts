import { replaceEvents } from "../events.js";
import { needsStream, placedFault, placedSchema } from "../kind.js";

export const duplicate = placedFault({
  schema: () => placedSchema("duplicate", "Sends one event of the stream twice."),
  role: "edit",
  objection: needsStream,
  apply: (reply, { position, reached }) =>
    replaceEvents(reply, position, 1, ([event]) => [event, { ...event, marker: { reached } }]),
});

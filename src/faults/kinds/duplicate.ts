import * as z from "zod";
import { replaceEvents } from "../events.js";
import { after, needsStream, placedFault } from "../kind.js";

export const duplicate = placedFault({
  schema: () =>
    z
      .strictObject({ type: z.literal("duplicate"), after: after() })
      .describe("Sends one event of the stream twice."),
  role: "edit",
  objection: needsStream,
  apply: (reply, { position, reached }) =>
    replaceEvents(reply, position, 1, ([event]) => [event, { ...event, marker: { reached } }]),
});

import * as z from "zod";
import { type Frame, markerFrame } from "../../core/frame.js";
import { editNextEvents, prepend } from "../chains.js";
import { after, needsStream, placedFault } from "../kind.js";
import { editFrom } from "../position.js";

export const swap = placedFault({
  schema: () =>
    z
      .strictObject({ type: z.literal("swap"), after: after() })
      .describe("The next two events in the wrong order."),
  role: "edit",
  objection: needsStream,
  apply: (reply, { position, reached }) =>
    editFrom(reply, position, (rest) =>
      editNextEvents(rest, 2, (span, later) => {
        const first = span[0] as Frame;
        const second = span.at(-1) as Frame;
        const overtaken = { ...first, at: second.at };
        return prepend([...span.slice(1, -1), markerFrame(second.at, { reached }), second, overtaken], later);
      }),
    ),
});

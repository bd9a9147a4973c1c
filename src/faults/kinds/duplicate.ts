import * as z from "zod";
import type { Frame } from "../../core/frame.js";
import { editNextEvents, prepend } from "../chains.js";
import { after, needsStream, placedFault } from "../kind.js";
import { editFrom } from "../position.js";

export const duplicate = placedFault({
  schema: () =>
    z.strictObject({ type: z.literal("duplicate"), after: after() }).describe("The next event sent twice."),
  role: "edit",
  objection: needsStream,
  apply: (reply, { position, reached }) =>
    editFrom(reply, position, (rest) =>
      editNextEvents(rest, 1, (span, later) =>
        prepend([...span, { ...(span[0] as Frame), marker: { reached } }], later),
      ),
    ),
});

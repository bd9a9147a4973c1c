import * as z from "zod";
import { finishEarly, needsFormat } from "../endings.js";
import { after, always, placedFault } from "../kind.js";

export const length = placedFault({
  schema: () =>
    z
      .strictObject({ type: z.literal("length"), after: after() })
      .describe("Stops the answer early, as the limit on output tokens does."),
  role: "end",
  withholds: always,
  objection: needsFormat,
  apply: (reply, injection) => finishEarly(reply, injection, "length"),
});

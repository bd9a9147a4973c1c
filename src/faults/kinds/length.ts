import * as z from "zod";
import { finishEarly, needsFormat } from "../endings.js";
import { after, always, placedFault } from "../kind.js";

export const length = placedFault({
  schema: () =>
    z
      .strictObject({ type: z.literal("length"), after: after() })
      .describe("A well-formed early ending: the output limit."),
  role: "end",
  withholds: always,
  objection: needsFormat,
  apply: (reply, injection) => finishEarly(reply, injection, "length"),
});

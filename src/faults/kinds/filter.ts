import * as z from "zod";
import { finishEarly, needsFormat } from "../endings.js";
import { after, always, placedFault } from "../kind.js";

export const filter = placedFault({
  schema: () =>
    z
      .strictObject({ type: z.literal("filter"), after: after() })
      .describe("Stops the answer early, as the provider's content filter does."),
  role: "end",
  withholds: always,
  objection: needsFormat,
  apply: (reply, injection) => finishEarly(reply, injection, "content_filter"),
});

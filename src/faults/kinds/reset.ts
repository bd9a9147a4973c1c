import * as z from "zod";
import { breakOff } from "../endings.js";
import { after, always, placedFault } from "../kind.js";

export const reset = placedFault({
  schema: () =>
    z
      .strictObject({ type: z.literal("reset"), after: after() })
      .describe("Resets the connection partway through the body."),
  role: "end",
  withholds: always,
  apply: (reply, injection) => breakOff(reply, injection, "reset"),
});

import * as z from "zod";
import { endShort } from "../endings.js";
import { after, always, placedFault } from "../kind.js";

export const truncate = placedFault({
  schema: () =>
    z
      .strictObject({ type: z.literal("truncate"), after: after() })
      .describe("Ends the body early and cleanly, with no error and no terminal event."),
  role: "end",
  withholds: always,
  apply: endShort,
});

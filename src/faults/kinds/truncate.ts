import * as z from "zod";
import { breakOff } from "../endings.js";
import { after, always, placedFault } from "../kind.js";

export const truncate = placedFault({
  schema: () =>
    z
      .strictObject({ type: z.literal("truncate"), after: after() })
      .describe("A clean HTTP end, with no terminal event."),
  role: "end",
  withholds: always,
  apply: (reply, injection) => breakOff(reply, injection, "finish"),
});

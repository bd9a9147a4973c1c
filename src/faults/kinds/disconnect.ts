import * as z from "zod";
import { breakOff } from "../endings.js";
import { after, always, placedFault } from "../kind.js";

export const disconnect = placedFault({
  schema: () =>
    z
      .strictObject({ type: z.literal("disconnect"), after: after() })
      .describe("The connection closed in mid-body."),
  role: "end",
  withholds: always,
  apply: (reply, injection) => breakOff(reply, injection, "close"),
});

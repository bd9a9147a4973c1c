import * as z from "zod";
import { breakOff } from "../endings.js";
import { after, always, placedFault } from "../kind.js";

export const disconnect = placedFault({
  schema: () =>
    z
      .strictObject({ type: z.literal("disconnect"), after: after() })
      .describe("Closes the connection partway through the body."),
  role: "end",
  withholds: always,
  apply: (reply, injection) => breakOff(reply, injection, "close"),
});

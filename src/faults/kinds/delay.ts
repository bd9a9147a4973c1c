import * as z from "zod";
import { duration, wholeFault } from "../kind.js";

const DEFAULT_MS = 1000;

export const delay = wholeFault({
  schema: () =>
    z
      .strictObject({
        type: z.literal("delay"),
        ms: duration().optional().describe(`How late, in real time. Default: ${DEFAULT_MS}.`),
      })
      .describe("Waits before sending the headers."),
  stage: "head",
  isHarmless: true,
  apply: (reply, { reached }, { ms = DEFAULT_MS }) => ({
    ...reply,
    headMarkers: [{ reached, pause: { ms, heartbeats: false } }, ...(reply.headMarkers ?? [])],
  }),
});

import * as z from "zod";
import { markerFrame } from "../../core/frame.js";
import { prepend } from "../chains.js";
import { duration, placedFault, placedSchema } from "../kind.js";
import { editFrom } from "../position.js";

export const stall = placedFault({
  schema: () =>
    placedSchema("stall", "Pauses partway through the body, for a time or for ever.", {
      ms: duration().optional().describe("How long, in real time. Default: no end."),
      heartbeats: z.boolean().optional().describe("Whether to send them. Default: as the provider does."),
    }),
  role: "pause",
  isHarmless: true,
  apply(reply, { position, reached }, { ms = Number.POSITIVE_INFINITY, heartbeats }) {
    const pause = { ms, heartbeats: reply.framing !== undefined && heartbeats };
    return editFrom(reply, position, (rest, at) => prepend([markerFrame(at, { reached, pause })], rest));
  },
});

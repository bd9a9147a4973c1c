import * as z from "zod";
import { bytesOf, type Frame, markerFrame } from "../../core/frame.js";
import { editNextEvents, headOf, sizeOf } from "../chains.js";
import { breakOff } from "../endings.js";
import { after, always, placedFault } from "../kind.js";
import { editFrom } from "../position.js";

export const cut = placedFault({
  schema: () =>
    z
      .strictObject({ type: z.literal("cut"), after: after() })
      .describe("The end of the body, inside the next event."),
  role: "end",
  withholds: always,
  apply(reply, injection) {
    if (!reply.framing) return breakOff(reply, injection, "finish");
    return editFrom(reply, injection.position, (rest) =>
      editNextEvents(rest, 1, (span) => {
        const event = span[0] as Frame;
        const middleOfData = Math.ceil((bytesOf(event).indexOf("data") + sizeOf(event)) / 2);
        const frames = [markerFrame(event.at, { reached: injection.reached }), headOf(event, middleOfData)];
        return { frames, ending: "finish" };
      }),
    );
  },
});

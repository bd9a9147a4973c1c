import * as z from "zod";
import { bytesOf, cueFrame, type Frame } from "../../core/frame.js";
import { breakOff } from "../endings.js";
import { after, always, placedFault } from "../kind.js";
import { editFrom } from "../position.js";
import { editNextEvents, headOf, sizeOf } from "../reels.js";

export const cut = placedFault({
  schema: () =>
    z
      .strictObject({ type: z.literal("cut"), after: after() })
      .describe("The end of the body, inside the next event."),
  role: "end",
  withholds: always,
  apply(reply, strike) {
    if (!reply.isStream) return breakOff(reply, strike, "finish");
    return editFrom(reply, strike.position, (rest) =>
      editNextEvents(rest, 1, (span) => {
        const event = span[0] as Frame;
        const middleOfData = Math.ceil((bytesOf(event).indexOf("data") + sizeOf(event)) / 2);
        const frames = [cueFrame(event.at, { reached: strike.reached }), headOf(event, middleOfData)];
        return { frames, ending: "finish" };
      }),
    );
  },
});

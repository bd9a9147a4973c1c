import * as z from "zod";
import { cueFrame } from "../../core/frame.js";
import { wholeFault } from "../kind.js";
import { cuesOf, gather } from "../reels.js";

export const coalesce = wholeFault({
  schema: () =>
    z
      .strictObject({ type: z.literal("coalesce") })
      .describe("The whole body in one write, as from a buffering proxy."),
  stage: "buffering",
  isHarmless: true,
  apply: (reply, { reached }) => ({
    ...reply,
    body: gather(reply.body, (frames) => {
      const at = frames.at(-1)?.at ?? reply.headAt;
      // A cue divides writes, so they all go ahead of the bytes.
      const held = frames.map((frame) => ({ ...frame, at, cue: undefined }));
      return [cueFrame(reply.headAt, { reached }), ...cuesOf(frames), ...held];
    }),
  }),
});

import { markerFrame } from "../../core/frame.js";
import { gather, markersOf } from "../chains.js";
import { wholeFault, wholeSchema } from "../kind.js";

export const coalesce = wholeFault({
  schema: () =>
    wholeSchema(
      "coalesce",
      "Holds the whole body back and sends it in one write, as a buffering proxy does.",
    ),
  stage: "buffering",
  isHarmless: true,
  apply: (reply, { reached }) => ({
    ...reply,
    body: gather(reply.body, (frames) => {
      const at = frames.at(-1)?.at ?? reply.headAt;
      // A marker divides writes, so they all go ahead of the bytes.
      const held = frames.map((frame) => ({ ...frame, at, marker: undefined }));
      return [markerFrame(reply.headAt, { reached }), ...markersOf(frames), ...held];
    }),
  }),
});

import * as z from "zod";
import { markerFrame } from "../../core/frame.js";
import { latin1Of, mapFrames, withContent } from "../chains.js";
import { needsStream, wholeFault } from "../kind.js";

/** A byte order mark must stay first. */
const START = /^(?:\xEF\xBB\xBF)?/;

/** In the order that lets each one act on the lines that the others add. */
const STYLES = {
  ids: (text: string, index: number): string => text.replace(START, `$&id: ${index}\n`),
  comments: (text: string): string => text.replace(START, "$&: keep-alive\n\n: processing\n"),
  // Only one space is framing: with two, the second belongs to the value.
  "no-space": (text: string): string => text.replace(/^(data|event|id|retry): (?! )/gm, "$1:"),
  crlf: (text: string): string => text.replace(/\r?\n|\r/g, "\r\n"),
};

export const reframe = wholeFault({
  schema: () =>
    z
      .strictObject({
        type: z.literal("reframe"),
        style: z
          .enum(Object.keys(STYLES) as (keyof typeof STYLES)[])
          .optional()
          .describe("Default: all together."),
      })
      .describe("The same events, in another legal spelling of SSE."),
  stage: "framing",
  isHarmless: true,
  objection: needsStream,
  apply(reply, { reached }, { style }) {
    const styles = style ? [STYLES[style]] : Object.values(STYLES);
    let events = 0;
    const body = mapFrames(reply.body, (frame) => {
      if (!frame.isEvent) return frame;
      const index = events++;
      const text = styles.reduce((sofar, restyle) => restyle(sofar, index), latin1Of(frame));
      const restyled = withContent(frame, Buffer.from(text, "latin1"));
      return index === 0 ? [markerFrame(frame.at, { reached }), restyled] : restyled;
    });
    return { ...reply, body };
  },
});

import * as z from "zod";
import type { Framing } from "../../core/framing.js";
import { latin1Of, mapFrames, reportOnce, withContent } from "../chains.js";
import { needsStream, wholeFault, wholeSchema } from "../kind.js";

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

type ReframeStyle = keyof typeof STYLES;

/** The styles that are legal in a framing. Only SSE has ids and comments, and a binary one has no lines. */
export function reframeStyles(framing: Pick<Framing, "name"> | undefined): ReframeStyle[] {
  if (framing?.name === "sse") return Object.keys(STYLES) as ReframeStyle[];
  return framing?.name === "ndjson" || framing?.name === "json-array" ? ["crlf"] : [];
}

export const reframe = wholeFault({
  schema: () =>
    wholeSchema("reframe", "Sends the same events with other legal line ends, comments or ids.", {
      style: z
        .enum(Object.keys(STYLES) as ReframeStyle[])
        .optional()
        .describe("The one thing to change. Default: all that the framing allows, together."),
    }),
  stage: "framing",
  isHarmless: true,
  objection: needsStream,
  apply(reply, { reached }, { style }) {
    const styles = reframeStyles(reply.framing).filter((name) => !style || name === style);
    const reporting = reportOnce(reached);
    let events = 0;
    const body = mapFrames(reply.body, (frame) => {
      if (!frame.isEvent) return frame;
      const index = events++;
      const before = latin1Of(frame);
      const text = styles.reduce((sofar, name) => STYLES[name](sofar, index), before);
      return text === before ? frame : reporting(withContent(frame, Buffer.from(text, "latin1")));
    });
    return { ...reply, body };
  },
});

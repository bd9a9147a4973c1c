import type { Framing, StreamEvent } from "../core/framing.js";
import { isObject, tryParse } from "../support/json.js";
import { BaseSplitter } from "./splitter.js";
import { AS_TEXT } from "./text.js";

const LF = 0x0a;

class LineSplitter extends BaseSplitter {
  frameEnds(chunk: Buffer): number[] {
    const ends: number[] = [];
    for (let at = chunk.indexOf(LF); at !== -1; at = chunk.indexOf(LF, at + 1)) ends.push(at + 1);
    return ends;
  }
}

/** The last line of a body needs no line end, so one that is a whole object counts too. */
function decode(frame: Buffer): StreamEvent[] {
  const lines = frame.toString().split("\n");
  const last = lines.at(-1);
  if (!last || !isObject(tryParse(last))) lines.pop();
  return lines.flatMap((line) => (line.trim() ? [{ data: line.trim() }] : []));
}

export const ndjson: Framing = {
  name: "ndjson",
  contentType: "application/x-ndjson",
  splitter: () => new LineSplitter(),
  isEvent: (frame) => decode(frame).length > 0,
  decode,
  encode: ({ data }) => `${data}\n`,
  ...AS_TEXT,
};

import type { Framing, StreamEvent } from "../core/framing.js";
import { JSON_TYPE } from "../core/reply.js";
import { BaseSplitter } from "./splitter.js";
import { AS_TEXT } from "./text.js";

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;

/** A frame is one object of the array, with the bracket or comma before it. */
class ElementSplitter extends BaseSplitter {
  private depth = 0;
  private isInString = false;
  private isEscaped = false;

  frameEnds(chunk: Buffer): number[] {
    const ends: number[] = [];
    for (let index = 0; index < chunk.length; index++) {
      const byte = chunk[index];
      if (this.isEscaped) this.isEscaped = false;
      else if (byte === QUOTE) this.isInString = !this.isInString;
      else if (this.isInString) this.isEscaped = byte === BACKSLASH;
      else if (byte === OPEN_BRACE) this.depth++;
      else if (byte === CLOSE_BRACE && this.depth > 0 && --this.depth === 0) ends.push(index + 1);
    }
    return ends;
  }
}

function decode(frame: Buffer): StreamEvent[] {
  return new ElementSplitter()
    .push(frame)
    .map((element) => ({ data: element.toString("utf8", element.indexOf(OPEN_BRACE)) }));
}

const punctuationAt = (index: number): string => (index === 0 ? "[" : "\n,\r\n");

function punctuate(frame: Buffer, index: number): Buffer {
  const [lead = "", mark, next] = /^\s*([[,]?)\s*(?=([{\]]))/.exec(frame.toString("latin1")) ?? [];
  const needed = next === "]" && index > 0 ? "" : punctuationAt(index);
  if (!next || mark === needed.trim()) return frame;
  return Buffer.concat([Buffer.from(needed), frame.subarray(lead.length)]);
}

/** One JSON array, whose objects are sent as they are made. */
export const jsonArray: Framing = {
  name: "json-array",
  contentType: JSON_TYPE,
  closing: "\n]",
  splitter: () => new ElementSplitter(),
  isEvent: (frame) => new ElementSplitter().frameEnds(frame).length > 0,
  decode,
  encode: ({ data }, index) => punctuationAt(index) + data,
  punctuate,
  ...AS_TEXT,
};

import { isEventStream } from "./sse.js";

const LF = 0x0a;
const CR = 0x0d;
const COLON = 0x3a;

function indexOrEnd(chunk: Buffer, byte: number, from: number): number {
  const at = chunk.indexOf(byte, from);
  return at === -1 ? chunk.length : at;
}

/** Cuts a byte stream into frames as it arrives. The frames, joined, are exactly the bytes pushed. */
export abstract class Splitter {
  private pending: Buffer[] = [];
  /** The size of the frame that is not yet whole. */
  pendingBytes = 0;

  /** The offsets in `chunk` at which a frame ends. Call this or `push`, never both. */
  abstract frameEnds(chunk: Buffer): number[];

  push(chunk: Buffer): Buffer[] {
    const frames: Buffer[] = [];
    let start = 0;
    for (const end of this.frameEnds(chunk)) {
      this.hold(chunk.subarray(start, end));
      frames.push(...this.flush());
      start = end;
    }
    this.hold(chunk.subarray(start));
    return frames;
  }

  /** Gives up what is held, whole or not. */
  flush(): Buffer[] {
    const held = this.pending;
    this.pending = [];
    this.pendingBytes = 0;
    return held.length > 1 ? [Buffer.concat(held)] : held;
  }

  private hold(bytes: Buffer): void {
    if (bytes.length === 0) return;
    this.pending.push(bytes);
    this.pendingBytes += bytes.length;
  }
}

/** A frame is an event or a comment, with its blank line. Lines end in LF, CRLF or CR. */
export class SseSplitter extends Splitter {
  private isLineEmpty = true;
  private hasField = false;
  private isAfterCr = false;
  private usesCrlf = false;
  /** A blank line has ended in CR, and an LF may still belong to it. */
  private isEnding = false;

  frameEnds(chunk: Buffer): number[] {
    const ends: number[] = [];
    const cut = (offset: number): void => {
      ends.push(offset);
      this.hasField = false;
      this.isEnding = false;
    };
    let nextLf = 0;
    let nextCr = 0;
    for (let index = 0; index < chunk.length; index++) {
      const byte = chunk[index];
      const completesCrlf = byte === LF && this.isAfterCr;
      this.isAfterCr = byte === CR;
      if (this.isEnding) cut(completesCrlf ? index + 1 : index);
      if (completesCrlf) {
        this.usesCrlf = true;
      } else if (byte === LF || byte === CR) {
        if (this.isLineEmpty && byte === LF) cut(index + 1);
        else this.isEnding = this.isLineEmpty;
        this.isLineEmpty = true;
      } else {
        this.hasField ||= this.isLineEmpty && byte !== COLON;
        this.isLineEmpty = false;
        // Nothing more in this line matters. Each search is kept, or a chunk with no CR would be read again and again.
        if (nextLf <= index) nextLf = indexOrEnd(chunk, LF, index);
        if (nextCr <= index) nextCr = indexOrEnd(chunk, CR, index);
        index = Math.min(nextLf, nextCr) - 1;
      }
    }
    // A keep-alive may have no blank line after it, and must not wait for the next event.
    const holdsOnlyComments = this.isLineEmpty && !this.hasField && !this.isAfterCr;
    if (holdsOnlyComments || (this.isEnding && !this.usesCrlf)) cut(chunk.length);
    return ends;
  }
}

/** A frame is a line, as in NDJSON. */
class LineSplitter extends Splitter {
  frameEnds(chunk: Buffer): number[] {
    const ends: number[] = [];
    for (let at = chunk.indexOf(LF); at !== -1; at = chunk.indexOf(LF, at + 1)) ends.push(at + 1);
    return ends;
  }
}

/** The splitter for a body of this type, if it has frames of its own. */
export function splitterFor(contentType: string | string[] | undefined): Splitter | undefined {
  if (isEventStream(contentType)) return new SseSplitter();
  return /nd-?json|jsonl|json-?lines/i.test(String(contentType)) ? new LineSplitter() : undefined;
}

/** A whole body as frames. */
export function splitBody(body: Buffer, contentType: string | string[] | undefined): Buffer[] {
  const splitter = splitterFor(contentType);
  if (splitter) return [...splitter.push(body), ...splitter.flush()];
  return body.length ? [body] : [];
}

import { BaseSplitter } from "./splitter.js";

const LF = 0x0a;
const CR = 0x0d;
const COLON = 0x3a;

function indexOrEnd(chunk: Buffer, byte: number, from: number): number {
  const at = chunk.indexOf(byte, from);
  return at === -1 ? chunk.length : at;
}

/** A frame is an event or a comment, with its blank line. Lines end in LF, CRLF or CR. */
export class SseSplitter extends BaseSplitter {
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

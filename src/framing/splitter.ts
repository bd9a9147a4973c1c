import type { Splitter } from "../core/framing.js";

/** Holds the bytes of the frame that is not yet whole. A framing says where frames end. */
export abstract class BaseSplitter implements Splitter {
  private pending: Buffer[] = [];
  pendingBytes = 0;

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

import type { CausingRequest } from "../../cassettes/schema.js";
import type { TimedBytes } from "../../cassettes/take.js";
import { LIMITS, megabytes } from "../../support/limits.js";

/** What a piece costs in memory and on disk beyond its bytes, so that tiny frames reach the cap too. */
const PIECE_OVERHEAD = 32;

/** One live response, kept as it arrives. */
export class Capture {
  pieces: TimedBytes[] = [];
  causes: { after: number; at: number; cause: CausingRequest }[] = [];
  /** Why it is no longer kept. */
  abandoned: string | undefined;
  private size = 0;

  constructor(private readonly onAbandoned: (reason: string) => void) {}

  add(piece: TimedBytes): void {
    if (this.abandoned) return;
    this.pieces.push(piece);
    this.size += piece.bytes.length + PIECE_OVERHEAD;
    if (this.size > LIMITS.captureBytes)
      this.abandon(`it passed the capture limit of ${megabytes(LIMITS.captureBytes)}`);
  }

  abandon(reason: string): void {
    if (this.abandoned) return;
    this.abandoned = reason;
    this.pieces = [];
    this.onAbandoned(reason);
  }

  /** Returns the way to take it back. */
  noteCause(at: number, cause: CausingRequest): () => void {
    const note = { after: this.pieces.length, at, cause };
    this.causes.push(note);
    return () => {
      this.causes = this.causes.filter((other) => other !== note);
    };
  }
}

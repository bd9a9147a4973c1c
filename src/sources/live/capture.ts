import type { Cause } from "../../cassettes/schema.js";
import type { TimedBytes } from "../../cassettes/take.js";
import { mapStrings } from "../../core/json.js";
import { LIMITS, megabytes } from "../../core/limits.js";
import type { StoredRequest } from "../../core/request.js";

const ANNOUNCED_ID = /"(?:\w*_)?(?:id|[a-z]+Id)"\s*:\s*"([^"\\]{2,200})"/g;
const MOST_IDS = 1000;
/** What a piece costs in memory and on disk beyond its bytes, so that tiny frames reach the cap too. */
const PIECE_OVERHEAD = 32;

/** Everything in a request that could be an id. */
export function namesIn({ path, query, body, parts }: StoredRequest): Set<string> {
  const names = new Set(path.split(/[/:]/));
  mapStrings([query, body, parts], (text) => {
    if (text.length <= 200) names.add(text);
    return text;
  });
  return names;
}

/** One live response, kept as it arrives. */
export class Capture {
  pieces: TimedBytes[] = [];
  causes: { after: number; at: number; cause: Cause }[] = [];
  /** Why it is no longer kept. */
  abandoned: string | undefined;
  /** Whether the stream has said that it is over, for better or worse. */
  hasEnded = false;
  private size = 0;
  private readonly announced = new Set<string>();

  constructor(
    /** An id that the stream's own request named was not announced by it. */
    private readonly ownNames: ReadonlySet<string>,
    private readonly onAbandoned: (reason: string) => void,
  ) {}

  /** `text` is given for a whole frame of a stream. */
  add(piece: TimedBytes, text?: string): void {
    if (text !== undefined) this.read(text);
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

  isNamedBy(names: ReadonlySet<string>): boolean {
    return !this.hasEnded && [...this.announced].some((id) => names.has(id));
  }

  /** Returns the way to take it back. */
  noteCause(at: number, cause: Cause): () => void {
    const note = { after: this.pieces.length, at, cause };
    this.causes.push(note);
    return () => {
      this.causes = this.causes.filter((other) => other !== note);
    };
  }

  private read(text: string): void {
    if (this.announced.size >= MOST_IDS) return;
    for (const [, id = ""] of text.matchAll(ANNOUNCED_ID)) if (!this.ownNames.has(id)) this.announced.add(id);
  }
}

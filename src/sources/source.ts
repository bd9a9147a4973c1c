import type { DescribedChange } from "../changes/description.js";
import type { MissCause } from "../changes/miss-cause.js";
import type { FrameBatch } from "../core/frame.js";
import type { Reply } from "../core/reply.js";
import type { Redactor } from "../redaction/redactor.js";
import type { Refusal } from "../support/errors.js";

export const SOURCE_NAMES = ["cassette", "converted", "rule", "generated", "live", "miss"] as const;
export type SourceName = (typeof SOURCE_NAMES)[number];

export function isEmulatedSource(name: SourceName): boolean {
  return name === "generated" || name === "rule";
}

/** Why a response was given up: its client left, or a fault or the read timeout ended it. */
export type AbortReason = "client" | "fault";

/** State that a source keeps for each scope. */
export type Resource = object & {
  /** Called when the scope is reset or closed. */
  close?(): void;
  /** What must fail the scope's verdict as things stand. */
  problems?(): string[];
};

/** What a source may know of its scope, and do to it. */
export interface SourceScope {
  /** This scope's own instance of the class, made on first use. */
  resource<Kept extends Resource>(kind: new () => Kept): Kept;
  /** Notes something that must fail the scope's verdict. */
  report(problem: string): void;
  /** Notes something that must fail the verdict, and the whole run of `-- COMMAND` too. */
  failRun(problem: string): void;
  /** Puts work off until the scope's test, or the command around it, has passed. It never runs otherwise. */
  onPass(action: () => void | Promise<void>): void;
}

export interface Playing {
  readonly startedAt: number;
  /** Aborts, with an `AbortReason`, once the response is over. */
  readonly signal: AbortSignal;
  /** Faults rearrange frames, so each frame must then carry its own token count. */
  readonly hasFaults: boolean;
  /** Whether a fault has fired so far. */
  readonly wasStruck: boolean;
  /** It knows the request's own secrets. */
  readonly redactor: Redactor;
  /** Makes this response a miss, which fails the verdict. Resolves to what the client is to be told. */
  miss(explanation: Promise<Explanation>, failsRun: boolean): Promise<Refusal>;
  /** Ends the response for an error that came after it was opened. */
  failed(error: unknown): void;
}

/** What a miss says, and the same as data where a recording was sought. Only the data is redacted yet. */
export interface Explanation {
  readonly message: string;
  readonly cause?: MissCause;
}

/** Why a session missed. Only `changes` is redacted. */
export interface SessionAccount {
  readonly sentences: readonly string[];
  readonly nearest?: string | undefined;
  readonly changes: readonly DescribedChange[];
  readonly suggestion?: string | undefined;
}

export interface Opened {
  readonly reply: Reply;
  /** Returns the take that was reserved, so that a retry gets it. */
  readonly giveBack?: () => void;
  /** The client can fetch this very answer again, so nothing is given back when a fault breaks it. */
  readonly isResumable?: boolean;
  /** Set where the frames are a cassette's own: shared, and with no token counts until someone asks. */
  readonly tokensByFrame?: () => readonly number[];
  /** Makes the bytes of `whole` again, so that the log need not keep them. */
  readonly bytesAgain?: (() => Buffer) | undefined;
  /** Those frames are played again and again, so whoever else holds them costs no memory. */
  readonly isKept?: boolean;
  /** The whole body as one write, where it is made once for many responses. */
  readonly whole?: FrameBatch | undefined;
  /** Whether the answer's last event has been read, though its response may not have ended. */
  readonly isComplete?: () => boolean;
}

/** Who will answer a request. Nothing is reserved, made or called until it is opened. */
export interface Source {
  readonly name: SourceName;
  readonly isStream: boolean;
  readonly isLive: boolean;
  /** The cassette, inside the cassette folder. */
  readonly file?: string;
  /** What was passed over or bound to make that cassette match, in words. */
  readonly loosened?: readonly string[];
  /** Whether that cassette has a stale take for the request. Finding out takes a hash of all of it. */
  readonly isStale?: () => boolean;
  open(playing: Playing): Opened | Promise<Opened>;
}

/** The source of a request that nothing answers. */
export function missing(explain: () => Promise<Explanation>, failsRun: boolean): Source {
  const open = async (playing: Playing): Promise<never> => {
    throw await playing.miss(explain(), failsRun);
  };
  return { name: "miss", isStream: false, isLive: false, open };
}

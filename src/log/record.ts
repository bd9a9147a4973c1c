import type { SocketSession } from "../cassettes/schema.js";
import type { MissCause } from "../changes/miss-cause.js";
import type { Finish } from "../core/answer.js";
import type { PromptSummary } from "../core/prompt-summary.js";
import type { HeaderMap } from "../core/reply.js";
import type { StoredRequest } from "../core/request.js";
import type { Fault } from "../faults/index.js";
import type { Format } from "../protocols/index.js";
import type { SourceName } from "../sources/source.js";

export const OUTCOMES = ["streaming", "completed", "aborted", "faulted"] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** An answer's first choice, the same in every format. */
export interface LoggedAnswer {
  /** The answer's text, or the transcript of its speech. */
  readonly text: string;
  /** The reasoning that was sent. */
  readonly reasoning: string;
  /** A refusal that came in place of an answer. */
  readonly refusal: string;
  /** Each has an `id`, a `name` and `arguments`, which is JSON text as far as it came. */
  readonly toolCalls: readonly { readonly id: string; readonly name: string; readonly arguments: string }[];
  /** Why it ended. Unset if it never said. */
  readonly finish: Finish | undefined;
  /** The message of an error in the stream. */
  readonly error: string | undefined;
}

export const RECORD_FIELDS = [
  "id",
  "scope",
  "provider",
  "format",
  "request",
  "prompt",
  "system",
  "tools",
  "toolResults",
  "source",
  "status",
  "cassette",
  "loosened",
  "stale",
  "answer",
  "socket",
  "message",
  "miss",
  "faults",
  "unreached",
  "events",
  "tokens",
  "timings",
  "outcome",
] as const satisfies readonly (keyof RequestRecord)[];

/** One request and how it went, with secrets redacted. */
export interface RequestRecord extends PromptSummary {
  /** Its number on this server. */
  readonly id: number;
  /** Its scope's name, which is "" for the server's own. */
  readonly scope: string;
  /** The provider's name. */
  readonly provider: string;
  /** The format in which it asked. Unset on a path of no known format. */
  readonly format: Format | undefined;
  /** What was asked: the `method`, `path`, `headers` and `body`. */
  readonly request: Omit<StoredRequest, "headers"> & { readonly headers: HeaderMap };
  /** Who answered: `rule`, `cassette`, `live`, `converted`, `generated` or `miss`. */
  readonly source: SourceName | undefined;
  /** The HTTP status. Unset until the head is sent. */
  readonly status: number | undefined;
  /** The file that answered, inside the cassette folder. */
  readonly cassette: string | undefined;
  /** What was passed over or bound to make that cassette match. */
  readonly loosened: readonly string[];
  /** Whether that cassette has a stale take for it: a real answer to an earlier form of the request. */
  readonly stale: boolean;
  /** What the client could assemble from all that it was sent. Unset on a path of no known format. */
  readonly answer: LoggedAnswer | undefined;
  /** A WebSocket's messages in both directions, and its close, as a cassette holds them. */
  readonly socket: SocketSession | undefined;
  /** Why tokentape refused it, or could not answer. */
  readonly message: string | undefined;
  /** Why it had no recording, if it missed. */
  readonly miss: MissCause | undefined;
  /** The faults that fired. */
  readonly faults: readonly Fault[];
  /** The faults whose position the response never came to. */
  readonly unreached: readonly Fault[];
  /** The events that were delivered so far. */
  readonly events: number;
  /** The output tokens that were delivered so far. */
  readonly tokens: number;
  /** `startedAt`, and then `headersMs`, `firstTokenMs` and `totalMs`, which count from the request. */
  readonly timings: {
    readonly startedAt: string;
    readonly headersMs: number | undefined;
    readonly firstTokenMs: number | undefined;
    readonly totalMs: number | undefined;
  };
  /** `streaming`, `completed`, `aborted` if the client left, or `faulted` if a fault, the read timeout or a recorded break ended or changed it. */
  readonly outcome: Outcome;
}

import type { IncomingHttpHeaders } from "node:http";
import type { Answer, Finish, MediaFile, Part, Usage } from "../core/answer.js";
import type { StreamEvent } from "../core/framing.js";
import type { Prompt } from "../core/prompt.js";
import type { HeaderMap } from "../core/reply.js";
import type { JsonObject } from "../support/json.js";
import type { Checks, Refusals } from "./admission.js";
import type { ConversationLayout } from "./conversation-layout.js";
import type { Dialect } from "./dialect.js";
import type { ModelFacts } from "./models/facts.js";

export interface CodecContext {
  readonly dialect: Dialect;
  /** The request's body, for what a response echoes and for `stream_options`. It may be invalid. */
  readonly request: JsonObject;
  /** What to write in a plain body in place of a file's base64, which is put there afterwards. */
  readonly inline?: (bytes: Buffer) => string;
  /** A URL at which the client can fetch a file of the answer. */
  readonly linkTo?: (file: Required<MediaFile>) => string;
  /** Adds to each chunk of a Chat or Completions stream. */
  readonly editChunk?: (chunk: JsonObject) => JsonObject;
}

export interface EncodedEvent extends StreamEvent {
  /** The output tokens that it delivers: `estimateTokens` of its piece, or 0. */
  readonly tokens: number;
  /** Set where it delivers no tokens, but follows work that takes as long as this many. */
  readonly work?: number;
}

export interface DecodedChoice {
  readonly parts: readonly Part[];
  readonly finish: Finish | undefined;
  /** The provider's own word for `finish`: `end_turn`, `stop_sequence`, `max_output_tokens`. */
  readonly finishReason?: string | undefined;
}

/** What a client could assemble from a response so far. */
export interface Decoded {
  readonly id?: string | undefined;
  readonly model?: string | undefined;
  readonly choices: readonly DecodedChoice[];
  readonly usage?: Usage | undefined;
  /** The message of an in-stream error. */
  readonly error?: string | undefined;
}

export interface CachePrefix {
  /** A hash of the model and all the content up to here. */
  readonly key: number;
  readonly tokens: number;
  /** How long it is then kept. Unset if it is only looked for. */
  readonly keepMs: number | undefined;
}

/** A way to end a stream before its time. */
export type EarlyEnd =
  | { readonly kind: "error"; readonly message: string; readonly errorType?: string; readonly code?: string }
  | { readonly kind: "finish"; readonly finish: "length" | "content_filter" };

/** A stream ends with its terminal event, or with an error. */
export type StreamEnd = "terminal" | "error";

/** Follows one stream, ours or a real one. It never throws, whatever it is fed. */
export interface StreamReader {
  /** How the stream has said that it is over, if it has. */
  readonly end: StreamEnd | undefined;
  /** Returns the output tokens that the event delivers, by the same estimate as `EncodedEvent.tokens`. */
  push(event: StreamEvent): number;
  decoded(): Decoded;
  /** The plain body that the provider would have sent for the same answer. */
  toPlain(): JsonObject;
  /** The events that end the stream from here, carrying on its ids and sequence numbers. */
  endEarly(end: EarlyEnd): StreamEvent[];
  /** How the events so far, taken as the whole stream, break the format's contract. */
  violations(): string[];
}

/** The plain facts about a format. */
export interface FormatTraits {
  readonly format: string;
  readonly conversation: ConversationLayout;
  /** How many events usually come up to the first output. A live stream cannot be read ahead to find it. */
  readonly usualFirstOutput: number;
  /** What the ids of its tool calls begin with. Unset if it carries only text. */
  readonly callIdPrefix: string | undefined;
  /** The ways of ending short after which an answer looks like a whole one. */
  readonly hiddenFinishes?: readonly Finish[];
  /** Set if it makes or reads a file, and holds no conversation. Its answers have no way to end short. */
  readonly isMedia?: boolean;
  carriesReasoning(dialect: Dialect): boolean;
}

/** A wire format. It takes dialect options, and never tests a provider's name. */
export interface Codec extends FormatTraits {
  /** The event that keeps a stalled stream alive, in place of the framing's own heartbeat. */
  readonly heartbeat?: StreamEvent;
  /** The format's own words for what admission refuses. A style's come first. */
  readonly refusals?: Partial<Refusals>;
  /** Throws a `Refusal` for a request that is plainly invalid in this format, or that fails `checks`. */
  validate(request: JsonObject, checks?: Checks): void;
  /** Whether a request asks for more than its model's usual context, or to be cut down to fit. */
  liftsContext?(request: JsonObject, headers: IncomingHttpHeaders): boolean;
  /** Never throws: it also reads requests that only a cassette or a live provider will judge. */
  readPrompt(request: JsonObject): Prompt;
  /** The starts of a request that the provider looks for in its prompt cache, the shortest first. */
  cachePrefixes?(request: JsonObject, prompt: Prompt, model: ModelFacts | undefined): CachePrefix[];
  /** Lazy, so that a long answer to a slow reader is never held whole. */
  encodeStream(answer: Answer, context: CodecContext): Iterable<EncodedEvent>;
  /** What its responses say in headers. */
  headers?(answer: Answer, isStream: boolean): HeaderMap;
  encodePlain(answer: Answer, context: CodecContext): string;
  /** The plain response, where the request asks for one that is not JSON. */
  encodeFile?(answer: Answer, context: CodecContext): Required<MediaFile> | undefined;
  decodeFile?(file: MediaFile): Decoded;
  reader(context: CodecContext): StreamReader;
  decodePlain(body: JsonObject): Decoded;
  /** A recorded plain body as a stream, with its own ids, and all that `Answer` has no place for. */
  plainToStream(body: JsonObject, context: CodecContext): Iterable<EncodedEvent>;
  /** A plain body that stops after `keep` (0 to 1) of its output, with this ending. */
  endPlainEarly(body: JsonObject, finish: "length" | "content_filter", keep: number): JsonObject;
}

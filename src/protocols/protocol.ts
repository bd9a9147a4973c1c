import type { IncomingHttpHeaders } from "node:http";
import type { Framing } from "../core/framing.js";
import type { HeaderMap, Reply } from "../core/reply.js";
import type { StoredRequest } from "../core/request.js";
import type { RefusalDetails } from "../support/errors.js";
import type { JsonObject } from "../support/json.js";
import type { Policy, Refusals } from "./admission.js";
import type { Codec } from "./codec.js";
import type { SocketProtocol } from "./socket.js";
import type { Recalled, Storage } from "./state.js";

/** The values of a route template's `{names}`, unescaped. */
export type Params = Readonly<Record<string, string>>;

/** One rate window, as a response's headers tell of it. */
export interface RateWindow {
  readonly kind: "requests" | "tokens";
  readonly limit: number;
  readonly remaining: number;
  readonly resetMs: number;
}

/** How a family of APIs writes what is not an answer: errors, ids, limits and models. */
export interface Style {
  /** Where its clients send their key. */
  readonly keyHeader: string;
  /** The query parameters that say nothing of what is asked, such as one that carries the key. */
  readonly uncountedParameters?: readonly string[];
  /** The fields that cannot change a model's answer, where no codec says which those are. */
  readonly incidental?: readonly string[];
  readonly overloadedStatus: number;
  readonly refusals?: Partial<Refusals>;
  requestIdHeaders(id: string): HeaderMap;
  error(status: number, message: string, details: RefusalDetails, id: string): ErrorResponse;
  rateLimitHeaders(window: RateWindow): HeaderMap;
  describeModel(id: string, provider: Policy): JsonObject;
  listModels(models: readonly JsonObject[]): JsonObject;
}

export interface ErrorResponse {
  readonly body: JsonObject;
  readonly headers?: HeaderMap;
}

export interface LineResult {
  readonly status: number;
  readonly body: unknown;
}

export interface HandlerContext {
  readonly request: StoredRequest;
  /** The body as it came. */
  readonly bytes: Buffer;
  readonly headers: IncomingHttpHeaders;
  /** The URL that stands for the provider's host. */
  readonly base: string;
  /** The JSON body, as the action's `read` gives it. */
  readonly body: JsonObject;
  readonly params: Params;
  readonly provider: Policy;
  readonly style: Style;
  readonly storage: Storage;
  /** A new one each time, and the same ones in every run. */
  newId(): string;
  /** Answers a line of a batch, by the same rules and cassettes as any POST to this path. */
  send(path: string, body: JsonObject): Promise<LineResult>;
  /** A unit vector. Texts that share words point the same way. */
  embed(input: string | readonly number[], dimensions: number): Float32Array;
}

/** Throws a `Refusal`, or returns the way to answer. That is called only once the request is admitted. */
export type Handler = (context: HandlerContext) => () => Reply | Promise<Reply>;

/** One method at one path. It generates through a codec, or has a handler of its own. */
export interface Action {
  readonly method: string;
  /** Set if it is a WebSocket's handshake (a GET), or a request that the messages of one make (a POST). */
  readonly upgrade?: StoredRequest["upgrade"];
  /** On a handshake. */
  readonly socket?: SocketProtocol;
  /** A template for what follows the route's own path. */
  readonly suffix?: string;
  /** The paths at which it is known under any provider, so that cassettes and faults work there too. */
  readonly usualPath?: RegExp;
  /** Where several actions share a path: whether a request is for this one. The first that takes it wins. */
  takes?(body: JsonObject, params: Params): boolean;
  readonly codec?: Codec;
  readonly handle?: Handler;
  /** Set where the client's SDK reads these errors, whoever serves the endpoint. */
  readonly style?: Style;
  /** The body as its codec or handler reads it: with `model` and `stream`, where the URL gives those. */
  read?(body: JsonObject, params: Params, request: StoredRequest): JsonObject;
  /** Headers that the provider requires, with the values that its SDK sends. */
  readonly requiredHeaders?: HeaderMap;
  /** Set if it only reports on a run, or warms a connection. It is then always emulated: never recorded, and never a miss. */
  readonly isTelemetry?: boolean;
  /** Set where a POST needs no JSON object: an upload, or one with no body. */
  readonly takesAnyBody?: boolean;
  /** Fills in what a request refers to by id, and says how to store its answer. */
  recall?(body: JsonObject, storage: Storage): Recalled | undefined;
  /** How a stream from here is framed. Default: SSE. */
  framing?(request: StoredRequest): Framing;
}

/** A family of APIs. Profiles and config name its parts by these keys. */
export interface Protocol {
  readonly styles: Readonly<Record<string, Style>>;
  readonly codecs: Readonly<Record<string, Codec>>;
  /** What a profile's route can lead to. */
  readonly endpoints: Readonly<Record<string, readonly Action[]>>;
}

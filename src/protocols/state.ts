import type { Clock } from "../core/clock.js";
import type { Reply } from "../core/reply.js";
import type { Refusal } from "../support/errors.js";
import type { JsonObject } from "../support/json.js";
import type { Dialect } from "./dialect.js";

/** Where a protocol keeps what its provider would store: in the request's own scope. */
export interface Storage {
  /** This scope's own instance of the class, made on first use. */
  resource<Kept extends object>(kind: new () => Kept): Kept;
  /** The same for the WebSocket that carried the request, if one did. */
  readonly connection?: Storage["resource"] | undefined;
  readonly clock: Clock;
  /** What every wait is divided by. */
  readonly speed: number;
  readonly dialect: Dialect;
}

/** A reply that has been stored, as it is to be sent. */
export interface Remembered {
  readonly reply: Reply;
  /** Takes back what it added to a conversation, as its client will ask again. */
  readonly forget?: (() => void) | undefined;
  /** The client can fetch this very answer again. */
  readonly isResumable?: boolean;
}

/** A request, with all that it refers to by id. */
export interface Recalled {
  /** The body as if the client had sent the whole history. */
  readonly body: JsonObject;
  /** The items that come before the request's own. Unset where some are not known. */
  readonly history: readonly JsonObject[] | undefined;
  /** The tokens of it that the provider has in a cache. */
  readonly cachedTokens?: number;
  /** Set if it names something unknown. A cassette or the live provider may still know it. */
  readonly refusal?: Refusal | undefined;
  /** Stores a successful reply, whoever gave it. `requestBytes` count toward the bound on storage. */
  remember(reply: Reply, origin: { isEmulated: boolean; requestBytes: number }): Remembered;
}

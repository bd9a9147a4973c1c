import type { SocketClient } from "../../core/socket.js";
import type { Fit } from "../../matching/ranking.js";
import type { MessageMatcher } from "../../sources/socket/recording.js";
import type { Arrival } from "../exchange.js";
import type { OpenResponse } from "../open-response.js";
import type { Cassettes, Services } from "../services.js";

export interface SocketArrival extends Arrival {
  readonly sink: SocketClient;
}

/** What a source of a session works with. */
export interface Session extends SocketArrival {
  readonly response: OpenResponse;
  readonly services: Services;
  readonly cassettes: Cassettes;
  readonly matcher: MessageMatcher;
  /** The cassettes that opened at its URL, best first. */
  readonly fits: readonly Fit[];
}

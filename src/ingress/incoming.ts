import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import type { Readable } from "node:stream";
import type { Sink } from "../core/sink.js";
import type { SocketClient } from "../core/socket.js";

/** A request's head and body, whichever version of HTTP carried it. */
export interface HttpRequest extends Readable {
  readonly method?: string | undefined;
  readonly url?: string | undefined;
  readonly headers: IncomingHttpHeaders;
}

/** A sink with a client at its other end, who may leave before there is an answer. */
export interface ClientSink extends Sink {
  readonly isClosed: boolean;
}

/** A request as it comes in, and where its answer goes. */
export interface Incoming {
  readonly request: HttpRequest;
  readonly sink: ClientSink;
  /** The same as `sink`, if the request asks for a WebSocket. */
  readonly socket?: SocketClient;
  /** Whether it came to an address beyond loopback. */
  readonly isExposed: boolean;
  /** The URL at which a user's app serves us, if it came through one. */
  readonly mountedAt?: string;
  /** Set on HTTP/1.1, which is all that the control API speaks. */
  readonly response?: ServerResponse | undefined;
}

import type { Sink } from "./sink.js";

export type Side = "client" | "server";

/** What one side of a WebSocket sends. A `close` holds its code and its reason. */
export interface SocketMessage {
  readonly from: Side;
  readonly type: "text" | "binary" | "close";
  readonly data: Buffer;
}

export interface Closure {
  readonly code: number;
  readonly reason: string;
}

/** Where a client put its key, if not in a header. */
export type KeyPlace =
  { readonly parameter: string } | { readonly protocolAt: number; readonly prefix: string };

/** The client's end of a WebSocket. A head with status 101 opens it, and the bytes written are encoded messages. */
export interface SocketClient extends Sink {
  readonly isClosed: boolean;
  /** How much has been written that the client has yet to take. */
  readonly backlogBytes: number;
  /** The subprotocols that it offers, less one that holds its key. */
  readonly protocols: readonly string[];
  readonly keyPlace: KeyPlace | undefined;
  /** `write`, for messages that are at hand as text. All of one tick leave together. */
  send(texts: readonly string[], type: "text" | "binary"): void;
  /** A close is passed on only if the client was the first to close. */
  onMessage(listener: (message: SocketMessage) => void): void;
  /** Drops the listeners. New ones get this message and all later ones, once a 101 is given again. */
  handOver(message: SocketMessage): void;
  /** Keeps our close from the client until then, also where it answers the client's own. */
  holdClose(until: Promise<void>): void;
  pause(): void;
  resume(): void;
}

export const SWITCHING_PROTOCOLS = 101;
export const PROTOCOL_HEADER = "sec-websocket-protocol";

/** From RFC 6455. `none` and `broken` are never sent: they report a close with no code, and no close at all. */
export const CLOSE_CODES = { normal: 1000, goingAway: 1001, none: 1005, broken: 1006, policy: 1008 } as const;

const LONGEST_REASON_BYTES = 123;

export function closeMessage(from: Side, code: number, reason: string | Buffer = ""): SocketMessage {
  return { from, type: "close", data: Buffer.concat([Buffer.of(code >> 8, code), Buffer.from(reason)]) };
}

export function closureOf({ data }: SocketMessage): Closure {
  return { code: data.readUInt16BE(0), reason: data.toString("utf8", 2) };
}

/** What `deliver` needs of the library's WebSocket. */
interface Outlet {
  send(data: Buffer, options: { binary: boolean }, sent?: () => void): void;
  close(code?: number, reason?: string): void;
  terminate(): void;
}

/** Sends a message on, or closes as it says. */
export function deliver(message: SocketMessage, outlet: Outlet, sent?: () => void): void {
  if (message.type !== "close") {
    outlet.send(message.data, { binary: message.type === "binary" }, sent);
    return;
  }
  const { code, reason } = closureOf(message);
  // A placeholder can be longer than the secret that it stands for.
  const { read } = new TextEncoder().encodeInto(reason, new Uint8Array(LONGEST_REASON_BYTES));
  if (code === CLOSE_CODES.broken) outlet.terminate();
  else if (code === CLOSE_CODES.none) outlet.close();
  else outlet.close(code, reason.slice(0, read));
}

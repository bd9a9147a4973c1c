import { type IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { WebSocket, WebSocketServer } from "ws";
import type { HeaderList } from "../../core/sink.js";
import {
  CLOSE_CODES,
  closeMessage,
  deliver,
  type KeyPlace,
  PROTOCOL_HEADER,
  type SocketClient,
  type SocketMessage,
  SWITCHING_PROTOCOLS,
} from "../../core/socket.js";
import { messagesIn } from "../../framing/websocket.js";
import { LIMITS } from "../../support/limits.js";
import { HttpSink } from "../http-sink.js";
import { liftKey } from "./key.js";

/** The library reports a close only once the connection has gone, by when a test may have stopped the server. */
class ClientSocket extends WebSocket {
  closesAfter: Promise<void> | undefined;

  override close(code: number = CLOSE_CODES.none, reason: string | Buffer = ""): void {
    if (this.readyState === WebSocket.OPEN) this.emit("closing", code, reason);
    const close = (): void => (code === CLOSE_CODES.none ? super.close() : super.close(code, reason));
    if (this.closesAfter) this.closesAfter.then(close).catch(() => this.terminate());
    else close();
  }
}

/** A request for a WebSocket. Any head but a 101 turns it down, as an HTTP response. */
export class SocketSink extends HttpSink implements SocketClient {
  readonly protocols: readonly string[];
  readonly keyPlace: KeyPlace | undefined;
  private readonly offered: string | undefined;
  private listeners: ((message: SocketMessage) => void)[] = [];
  /** The messages that wait for the next listeners. */
  private handedOver: SocketMessage[] | undefined;
  private open: ClientSocket | undefined;
  private isClosing = false;
  private hasEnded = false;

  static for(request: IncomingMessage, carrier: Socket | undefined): SocketSink {
    const { socket } = request;
    const response = new ServerResponse(request);
    response.shouldKeepAlive = false;
    response.assignSocket(socket);
    // Node has let go of the connection, and no longer does these for a response.
    response.once("finish", () => socket.resume().end());
    socket.setMaxListeners(0).on("drain", () => response.emit("drain"));
    return new SocketSink(response, carrier);
  }

  private constructor(response: ServerResponse, carrier: Socket | undefined) {
    super(response, carrier);
    const { headers, socket } = response.req;
    ({ protocols: this.protocols, keyPlace: this.keyPlace } = liftKey(response.req));
    this.offered = headers[PROTOCOL_HEADER];
    if (this.offered) headers[PROTOCOL_HEADER] = this.protocols.join(", ");
    // A client that leaves during the handshake only half closes.
    socket.once("end", () => this.open ?? socket.end());
    socket.prependOnceListener("close", () => this.noteClose(CLOSE_CODES.broken, ""));
  }

  override get isHeadSent(): boolean {
    return this.open !== undefined || super.isHeadSent;
  }

  override get isFinished(): boolean {
    return this.open ? this.hasEnded : super.isFinished;
  }

  get backlogBytes(): number {
    return this.response.req.socket.writableLength;
  }

  override head(status: number, list: HeaderList): void {
    if (this.open) {
      this.takeOver(status);
      return;
    }
    if (status !== SWITCHING_PROTOCOLS) {
      super.head(status, list);
      return;
    }
    const pairs = list.flatMap((name, index) => (index % 2 ? [] : [[name, list[index + 1]] as const]));
    const chosen = pairs.find(([name]) => name === PROTOCOL_HEADER)?.[1] as string | undefined;
    const lines = pairs.flatMap(([name, values]) =>
      name === PROTOCOL_HEADER ? [] : [values].flat().map((value) => `${name}: ${value}`),
    );
    const { req: request } = this.response;
    const headers = { ...request.headers, [PROTOCOL_HEADER]: this.offered };
    new WebSocketServer({
      noServer: true,
      WebSocket: ClientSocket as typeof WebSocket,
      maxPayload: LIMITS.requestBytes,
      // Where only its key was offered, a client still needs a choice.
      handleProtocols: ([first = ""]) => chosen ?? (this.protocols.length === 0 && first),
    })
      .on("headers", (all) => all.push(...lines))
      .handleUpgrade(
        { method: request.method, headers, socket: request.socket } as IncomingMessage,
        request.socket,
        Buffer.alloc(0),
        (open) => this.opened(open as ClientSocket),
      );
  }

  override write(bytes: Buffer): boolean {
    const { open } = this;
    if (this.isClosed) return true;
    if (!open) return !super.isHeadSent || super.write(bytes);
    const { socket } = this.response.req;
    socket.cork();
    for (const message of messagesIn(bytes)) {
      this.isClosing ||= message.type === "close";
      deliver(message, open);
    }
    socket.uncork();
    return !socket.writableNeedDrain;
  }

  send(texts: readonly string[], type: "text" | "binary"): void {
    const { socket } = this.response.req;
    if (!socket.writableCorked) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    for (const text of texts) this.open?.send(text, { binary: type === "binary" });
  }

  override end(bytes: Buffer): void {
    if (!this.open) {
      if (super.isHeadSent) super.end(bytes);
      return;
    }
    this.write(bytes);
    this.isClosing = true;
    this.hasEnded = true;
    this.open.resume();
    this.open.close(CLOSE_CODES.normal);
  }

  override breakOff(how: "close" | "reset"): void {
    this.isClosing = true;
    super.breakOff(how);
  }

  override destroy(): void {
    this.isClosing = true;
    this.response.req.socket.uncork();
    this.response.req.socket.destroy();
  }

  onMessage(listener: (message: SocketMessage) => void): void {
    this.listeners.push(listener);
  }

  handOver(message: SocketMessage): void {
    this.listeners = [];
    this.handedOver = [message];
    this.pause();
  }

  holdClose(until: Promise<void>): void {
    if (this.open) this.open.closesAfter = until;
  }

  pause(): void {
    this.open?.pause();
  }

  resume(): void {
    this.open?.resume();
  }

  protected override flush(done: (error?: Error | null) => void): void {
    if (this.open) this.response.req.socket.write("", done);
    else super.flush(done);
  }

  /** The handshake has been accepted already, so a refusal can only end the connection. */
  private takeOver(status: number): void {
    const { handedOver = [] } = this;
    this.handedOver = undefined;
    if (status !== SWITCHING_PROTOCOLS) this.destroy();
    else for (const message of handedOver) this.tell(message);
    this.resume();
  }

  private opened(open: ClientSocket): void {
    this.open = open
      .on("message", (data, isBinary) => {
        if (!this.isClosing)
          this.tell({ from: "client", type: isBinary ? "binary" : "text", data: data as Buffer });
      })
      .on("closing", (code, reason) => this.noteClose(code, reason))
      // The library has closed by then, with the code for what was wrong.
      .on("error", () => {});
  }

  private noteClose(code: number, reason: string | Buffer): void {
    if (this.open && !this.isClosing) this.tell(closeMessage("client", code, reason));
    this.isClosing = true;
  }

  private tell(message: SocketMessage): void {
    if (!this.handedOver?.push(message)) for (const listener of this.listeners) listener(message);
  }
}

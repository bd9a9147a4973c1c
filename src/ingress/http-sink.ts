import type { ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { HeaderList } from "../core/sink.js";
import { afterGrace } from "./grace.js";
import type { ClientSink } from "./incoming.js";

/** A response on an HTTP/1.1 connection. */
export class HttpSink implements ClientSink {
  constructor(
    readonly response: ServerResponse,
    /** The TCP connection below, where the response goes through a tunnel. */
    private readonly carrier?: Socket,
  ) {}

  get isClosed(): boolean {
    return this.response.req.socket.destroyed;
  }

  get isHeadSent(): boolean {
    return this.response.headersSent;
  }

  get isFinished(): boolean {
    return this.response.writableFinished;
  }

  get omitsBody(): boolean {
    return this.response.req.method === "HEAD";
  }

  head(status: number, headers: HeaderList): void {
    this.response.writeHead(status, headers);
  }

  write(bytes: Buffer): boolean {
    // flushHeaders() would send the head as UTF-8, and so change each byte of it above 127.
    return bytes.length === 0 ? this.response.write("", "latin1") : this.response.write(bytes);
  }

  end(bytes: Buffer): void {
    this.response.end(bytes);
  }

  breakOff(how: "close" | "reset"): void {
    const kill = (): void => {
      const socket = this.carrier ?? this.response.socket;
      // Only plain TCP can be reset: a user's own app may mount us on TLS or a pipe.
      if (how === "reset" && socket?.remotePort && !("encrypted" in socket)) socket.resetAndDestroy();
      else socket?.destroy();
    };
    this.flush((error) => {
      if (!error) afterGrace(this, kill);
    });
  }

  destroy(): void {
    this.response.destroy();
  }

  onDrain(listener: () => void): void {
    this.response.once("drain", listener);
  }

  onClose(listener: () => void): void {
    const { response } = this;
    response.on("close", listener);
    if (response.socket) return;
    // A pipelined response hears nothing of its connection until its turn comes.
    const { socket } = response.req;
    socket.setMaxListeners(0).once("close", listener);
    response.once("socket", () => socket.off("close", listener));
  }

  /** Calls back once all that was written has left. */
  protected flush(done: (error?: Error | null) => void): void {
    this.response.write("", done);
  }
}

import type { IncomingHttpHeaders } from "node:http";
import { createServer, type OutgoingHttpHeaders, type ServerHttp2Stream } from "node:http2";
import type { Socket } from "node:net";
import type { HeaderList } from "../core/sink.js";
import { afterGrace } from "./grace.js";
import type { ClientSink, HttpRequest } from "./incoming.js";

/** HTTP/2 forbids these. */
const CONNECTION_HEADER =
  /^(?:connection|keep-alive|proxy-connection|transfer-encoding|upgrade|te|http2-settings)$/i;
/** In megabytes. Above it Node refuses new streams, and its default is less than one large answer. */
const SESSION_MEMORY = 1024;

/** A response on one stream. A fault breaks only that stream, since other tests may share its connection. */
class Http2Sink implements ClientSink {
  private hasFinished = false;

  constructor(
    private readonly stream: ServerHttp2Stream,
    readonly omitsBody: boolean,
  ) {}

  get isHeadSent(): boolean {
    return this.stream.headersSent;
  }

  get isFinished(): boolean {
    return this.hasFinished && !this.stream.rstCode;
  }

  get isClosed(): boolean {
    return this.stream.closed || this.stream.destroyed;
  }

  head(status: number, list: HeaderList): void {
    if (this.isClosed) return;
    const headers: OutgoingHttpHeaders = { ":status": status };
    for (let index = 0; index < list.length; index += 2) {
      const name = list[index] as string;
      if (!CONNECTION_HEADER.test(name)) headers[name] = list[index + 1];
    }
    this.stream.respond(headers);
  }

  write(bytes: Buffer): boolean {
    // A status that has no body ends the stream with its head.
    return bytes.length === 0 || !this.stream.writable || this.stream.write(bytes);
  }

  end(bytes: Buffer): void {
    this.hasFinished = true;
    if (this.stream.writable) this.stream.end(bytes);
  }

  /** A stream has no way to close in mid-body but to be reset. */
  breakOff(): void {
    if (this.stream.writable)
      this.stream.write("", (error) => error || afterGrace(this, () => this.destroy()));
  }

  destroy(): void {
    // With an error, the client is sent INTERNAL_ERROR. Without one, it would take the body to be whole.
    this.stream.destroy(new Error("broken off"));
  }

  onDrain(listener: () => void): void {
    this.stream.once("drain", listener);
  }

  onClose(listener: () => void): void {
    this.stream.on("close", listener);
  }
}

/** Serves a connection that has begun with HTTP/2's preface. */
export function serveHttp2(socket: Socket, serve: (request: HttpRequest, sink: ClientSink) => void): void {
  createServer({ maxSessionMemory: SESSION_MEMORY })
    .on("stream", (stream, all) => {
      const { ":method": method, ":path": url, ":authority": host, ":scheme": _scheme, ...named } = all;
      const headers: IncomingHttpHeaders = { host, ...Object.fromEntries(Object.entries(named)) };
      // The sink hears of a broken stream as it closes.
      stream.on("error", () => {});
      serve(Object.assign(stream, { method, url, headers }), new Http2Sink(stream, method === "HEAD"));
    })
    .emit("connection", socket);
}

import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { codeOf, messageOf, Refusal, refusalOf, TapeError } from "../support/errors.js";
import { isLoopback } from "../support/host-names.js";
import { HttpSink } from "./http-sink.js";
import type { Incoming } from "./incoming.js";
import type { HostProxy, Tunnel } from "./proxy/proxy.js";
import type { Router } from "./router.js";

const BACKLOG = 4096;
const HTTP2_PREFACE = "PRI ";
const TLS_HANDSHAKE = 0x16;

/** Turns down a request after which Node has handed over the connection, such as a CONNECT. */
function refuseOn(socket: Socket, error: unknown): void {
  const { status, message, details } = refusalOf(error);
  const headers = {
    ...details.headers,
    "content-type": "text/plain",
    "content-length": Buffer.byteLength(message),
    connection: "close",
  };
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  socket.resume().end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${lines.join("")}\r\n${message}`);
}

function headWithoutUpgrade({ method, url, httpVersion, rawHeaders }: IncomingMessage): Buffer {
  const lines = rawHeaders.flatMap((name, index) =>
    index % 2 || /^(?:upgrade|http2-settings)$/i.test(name) ? [] : `${name}: ${rawHeaders[index + 1]}\r\n`,
  );
  return Buffer.from(`${method} ${url} HTTP/${httpVersion}\r\n${lines.join("")}\r\n`, "latin1");
}

/** The server's one port. It speaks HTTP/1.1, HTTP/2 to a client that begins with it, and TLS inside a tunnel. */
export class Listener {
  /** Whether it is bound beyond loopback. */
  isExposed = true;
  // We never close an idle connection: a client may be reusing it just then, and it would cost a timer a request.
  private readonly server = createServer({ keepAliveTimeout: 0 });
  private readonly serveHttp1 = this.server.listeners("connection")[0] as (socket: Socket) => void;
  private readonly sockets = new Set<Socket>();
  private readonly tunnels = new WeakMap<Socket, Tunnel>();

  constructor(
    private readonly router: Router,
    private readonly proxy: HostProxy | undefined,
  ) {
    this.server
      .removeAllListeners("connection")
      .on("connection", (socket) => {
        this.sockets.add(socket.on("close", () => this.sockets.delete(socket)));
        this.accept(socket);
      })
      .on("request", (request, response) => this.serveRequest(request, response))
      .on("upgrade", (request, socket, head) => this.serveUpgrade(request, socket as Socket, head))
      .on("connect", (request, socket, head) => this.serveConnect(request, socket as Socket, head));
  }

  async listen(host: string, port: number): Promise<AddressInfo> {
    try {
      await once(this.server.listen({ host, port, backlog: BACKLOG }), "listening");
    } catch (error) {
      const cause =
        codeOf(error) === "EADDRINUSE" ? "the port is in use; choose another with --port" : messageOf(error);
      throw new TapeError(`cannot listen on ${host}:${port}: ${cause}`);
    }
    const address = this.server.address() as AddressInfo;
    this.isExposed = !isLoopback(address.address);
    return address;
  }

  /** Stops listening, and ends every connection. */
  close(): Promise<unknown> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    for (const socket of this.sockets) socket.destroy();
    return closed;
  }

  /** Gives a connection, or the inside of a tunnel, to whatever its first bytes begin. */
  private accept(socket: Socket, tunnel?: Tunnel): void {
    const drop = (): void => void socket.destroy();
    const begin = (first: Buffer): void => {
      socket.off("end", drop).pause().unshift(first);
      if (tunnel?.carrier === socket && first[0] === TLS_HANDSHAKE && this.proxy) {
        this.proxy.secure(tunnel).then((inside) => this.accept(...inside), drop);
      } else if (first.toString("latin1", 0, HTTP2_PREFACE.length) === HTTP2_PREFACE) {
        this.serveHttp2(socket, tunnel).catch(drop);
      } else {
        if (tunnel) this.tunnels.set(socket, tunnel);
        this.serveHttp1.call(this.server, socket);
        socket.resume();
      }
    };
    socket.on("error", drop).on("end", drop).once("data", begin).resume();
  }

  private serveRequest(request: IncomingMessage, response: ServerResponse): void {
    const tunnel = this.proxy && this.tunnels.get(request.socket);
    const sink = new HttpSink(response, tunnel?.carrier);
    this.dispatch({ request, response, sink, isExposed: this.isExposed }, tunnel);
  }

  private async serveHttp2(socket: Socket, tunnel: Tunnel | undefined): Promise<void> {
    const { serveHttp2 } = await import("./http2.js");
    if (socket.destroyed) return;
    serveHttp2(socket, (request, sink) =>
      this.dispatch({ request, sink, isExposed: this.isExposed }, tunnel),
    );
  }

  private serveUpgrade(request: IncomingMessage, socket: Socket, head: Buffer): void {
    socket.unshift(head);
    if (request.headers.upgrade?.toLowerCase() === "websocket") {
      this.serveSocket(request).catch((error: unknown) => refuseOn(socket, error));
      return;
    }
    // Such as the h2c that curl and Java offer. A server may pass it over.
    socket.pause().unshift(headWithoutUpgrade(request));
    this.serveHttp1.call(this.server, socket);
    socket.resume();
  }

  private async serveSocket(request: IncomingMessage): Promise<void> {
    const { "sec-websocket-key": key = "", "sec-websocket-version": version } = request.headers;
    if (request.method !== "GET" || version !== "13" || !/^[+/0-9A-Za-z]{22}==$/.test(key)) {
      const message =
        "A WebSocket opens with a GET that has Sec-WebSocket-Key, and Sec-WebSocket-Version: 13.";
      throw new Refusal(400, message, { headers: { "sec-websocket-version": "13" } });
    }
    const { SocketSink } = await import("./socket/socket-sink.js");
    if (request.socket.destroyed) return;
    const tunnel = this.tunnels.get(request.socket);
    const sink = SocketSink.for(request, tunnel?.carrier);
    this.dispatch(
      { request, response: sink.response, sink, socket: sink, isExposed: this.isExposed },
      tunnel,
    );
  }

  private serveConnect(request: IncomingMessage, socket: Socket, head: Buffer): void {
    socket.unshift(head);
    if (!this.proxy) {
      refuseOn(socket, new Refusal(405, "tokentape is a proxy only when it is started with --proxy."));
      return;
    }
    this.proxy
      .connect(request, socket, this.isExposed, (tunnel) => this.accept(socket, tunnel))
      .catch((error: unknown) => refuseOn(socket, error));
  }

  private dispatch(incoming: Incoming, tunnel: Tunnel | undefined): void {
    const { router, proxy } = this;
    if (!proxy || (!tunnel && incoming.request.url?.startsWith("/"))) {
      router.handle(incoming);
      return;
    }
    proxy
      .route(incoming, tunnel)
      .then((route) => route && router.handle(incoming, route))
      .catch((error: unknown) =>
        incoming.sink.isHeadSent ? incoming.sink.destroy() : router.refuse(incoming, error),
      );
  }
}

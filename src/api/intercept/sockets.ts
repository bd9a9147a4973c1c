// The last line: every client in this thread, whatever its library, connects and writes here.
import { request } from "node:http";
import { Socket } from "node:net";
import { json } from "node:stream/consumers";
import { TapeError } from "../../support/errors.js";
import { asOwnTraffic, isOwnTraffic } from "../../support/own-traffic.js";
import { processWide } from "../../support/process-wide.js";
import { type Redirect, type Redirector, replace } from "./redirect.js";

/** What Node keeps on a socket beside its documented fields. */
interface Connection extends Socket {
  /** Set where a server accepted it. */
  readonly server?: unknown;
  readonly _host?: string | null;
  readonly servername?: string | false;
  /** The socket that a TLS socket was laid over. */
  readonly _parent?: Connection | null;
}

interface Destination {
  readonly host?: string | undefined;
  readonly port?: number | string | undefined;
  readonly path?: string | undefined;
}

/** How a client asks a proxy for a host. The proxy may be on loopback, and the host not. */
const PROXY_REQUEST = /^(?:CONNECT (\S+:\d+)|[A-Z]+ (https?:\/\/[^\s/]+)\S*) HTTP\/1/;
const LONGEST_REQUEST_LINE = 2048;

const ownSockets = processWide("ownSockets", () => new WeakSet<Socket>());
const destinations = new WeakMap<Socket, URL | null>();

function urlOf({ host, port, path }: Destination): URL | null {
  if (path || !port) return null;
  const name = host || "localhost";
  return URL.parse(
    `${Number(port) === 80 ? "http" : "https"}://${name.includes(":") ? `[${name}]` : name}:${port}`,
  );
}

/** `connect()` takes options, a port and a host, or a path. `net.connect()` passes its own on as one list. */
function destinationIn(given: unknown[]): Destination {
  const [first, second] = given.flat();
  if (typeof first === "object") return first ?? {};
  return { port: Number(first), host: typeof second === "string" ? second : undefined };
}

/** For a socket that connected before the guard was there. */
function peerOf({ _host, remoteAddress, remotePort }: Connection): URL | null {
  return urlOf({ host: _host || remoteAddress, port: remotePort });
}

function proxiedIn(chunk: string | Buffer): URL | null {
  const [, authority, origin] =
    PROXY_REQUEST.exec(chunk.slice(0, LONGEST_REQUEST_LINE).toString("latin1")) ?? [];
  const scheme = authority?.endsWith(":80") ? "http" : "https";
  return authority || origin ? URL.parse(origin ?? `${scheme}://${authority}`) : null;
}

/** Tells the scope before the client hears, so that its verdict holds the refusal. Resolves to the client's error. */
function report({ url, headers }: Redirect): Promise<Error> {
  return new Promise<unknown>((resolve, reject) =>
    asOwnTraffic(() => request(url, { headers, agent: false }, (response) => resolve(json(response))))
      .on("error", reject)
      .end(),
  )
    .then((body) => new TapeError((body as { error: Error }).error.message))
    .catch((cause) => new TapeError(`A request to ${url.searchParams.get("host")} was refused.`, { cause }));
}

/** Refuses connections, and writes to those that were opened earlier or lead to a proxy. Returns the ways to undo that. */
export function guardSockets(route: Redirector, isOurServer: (peer: URL) => boolean): (() => void)[] {
  const refusalOf = (url: URL | null): Promise<Error> | undefined => {
    try {
      const refused = url && route(url);
      return refused ? report(refused) : undefined;
    } catch (error) {
      return Promise.resolve(error as Error);
    }
  };
  const refusalToWrite = (socket: Connection, chunk: string | Buffer): Promise<Error> | undefined => {
    const base = socket._parent ?? socket;
    const next = base.server || ownSockets.has(base) ? null : (destinations.get(base) ?? peerOf(base));
    // Our own proxy judges what it is asked for.
    if (!next || isOurServer(next)) return undefined;
    const secured =
      socket._parent && socket.servername ? urlOf({ host: socket.servername, port: 443 }) : null;
    return refusalOf(proxiedIn(chunk) ?? secured ?? next);
  };
  const { prototype } = Socket;
  return [
    replace(
      prototype,
      "connect",
      (connect) =>
        function (this: Socket, ...given: unknown[]): Socket {
          if (isOwnTraffic()) ownSockets.add(this);
          const url = urlOf(destinationIn(given));
          destinations.set(this, url);
          const refusal = refusalOf(url);
          if (!refusal) return Reflect.apply(connect, this, given);
          void refusal.then((error) => this.destroy(error));
          // So that writes wait, and do not fail first with a message of their own.
          return Object.assign(this, { connecting: true });
        },
    ),
    replace(
      prototype,
      "_write",
      (write) =>
        function (this: Socket, chunk, encoding, done): void {
          const refusal = refusalToWrite(this, chunk);
          if (refusal) void refusal.then(done);
          else write.call(this, chunk, encoding, done);
        },
    ),
    replace(
      prototype,
      "_writev",
      (write) =>
        function (this: Socket, chunks, done): void {
          const refusal = refusalToWrite(this, chunks[0]?.chunk);
          if (refusal) void refusal.then(done);
          else write?.call(this, chunks, done);
        },
    ),
  ];
}

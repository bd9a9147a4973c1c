import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:tls";
import WebSocket from "ws";
import type { Running } from "./servers.js";
import type { Client } from "./throughput.js";
import { type Received, Wire } from "./wire.js";

/** A TLS connection to `host`, which the server answers itself as a proxy. */
export async function throughProxy({ port }: Running, host: string): Promise<Client> {
  const tunnel = request({ host: "127.0.0.1", port, method: "CONNECT", path: `${host}:443`, agent: false });
  const [, socket] = await once(tunnel.end(), "connect");
  return new Wire(port, connect({ socket, servername: host, rejectUnauthorized: false }));
}

/** Sends one message for each request, and takes the messages up to one that holds `last` as its answer. */
export async function overWebSocket({ port, prefix }: Running, path: string, last: string): Promise<Client> {
  const socket = new WebSocket(`ws://127.0.0.1:${port}${prefix}${path}`, {
    headers: { authorization: "Bearer test" },
  });
  let pieces: Buffer[] = [];
  let resolve: ((received: Received) => void) | undefined;
  const finish = (isWhole: boolean): void =>
    resolve?.({ status: 200, pieces, length: pieces.length, isWhole });
  socket.on("close", () => finish(false));
  socket.on("message", (message: Buffer) => {
    pieces.push(message);
    if (message.includes(last)) finish(true);
  });
  await once(socket, "open");
  const send = (message: Buffer): Promise<Received> => {
    pieces = [];
    socket.send(message, { binary: false });
    return new Promise((settle) => {
      resolve = settle;
    });
  };
  return { send, close: () => socket.close() };
}

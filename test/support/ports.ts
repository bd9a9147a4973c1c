import { once } from "node:events";
import { connect, createServer } from "node:net";

// The system may give a freed port to another test's server, which then gets a late request that is not its own.
// An outgoing connection from a port prevents that, and yet callers are refused there, and a program can bind it by number.

const MOST_KEPT = 200;
const kept = [];
const keeper = createServer((socket) => socket.on("error", () => {}).unref()).unref();
await once(keeper.listen(0, "127.0.0.1"), "listening");

/** Keeps a port that a server has just freed from going to another. */
export function keepPort(localPort) {
  const socket = connect({
    host: "127.0.0.1",
    port: keeper.address().port,
    localAddress: "127.0.0.1",
    localPort,
  });
  kept.push(socket.on("error", () => {}).unref());
  if (kept.length > MOST_KEPT) kept.shift().destroy();
  return socket;
}

export function keepPortOf(url) {
  keepPort(Number(new URL(url).port));
}

/** A port on which nothing listens, and which no server on port 0 will get. */
export async function freePort() {
  const socket = keepPort(undefined).ref();
  await once(socket, "connect");
  return socket.unref().localPort;
}

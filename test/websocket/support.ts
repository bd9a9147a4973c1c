import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { scratchFolder } from "../support/folders.js";
import { tapeFor } from "../support/http.js";

export const REALTIME = "/v1/realtime?model=gpt-realtime";
export const AUDIO = Buffer.from([0, 255, 254, 128, 1]);

/** A made-up service in the style of a realtime API. Ids differ in each session. */
export function realtime(socket, session) {
  const send = (event) => socket.send(JSON.stringify(event));
  socket.send(`{ "type": "session.created",  "session": {"id": "sess_${session}"} }`);
  socket.on("message", (data, isBinary) => {
    if (isBinary) return socket.send(Buffer.concat([data, AUDIO]));
    const { type, text: said = "", event_id } = JSON.parse(data.toString());
    if (type === "bye") return socket.close(4001, "done ✓");
    if (type === "break") return socket.terminate();
    if (type === "wrong") return send({ type: "error", error: { event_id } });
    if (type !== "response.create") return;
    for (const delta of ["You said ", said.slice(0, 12), said.slice(12)])
      send({ type: "response.delta", delta });
    send({ type: "response.done", id: `resp_${session}` });
  });
}

/** A loopback provider. `handshakes` has each request, and `closes` each close code. */
export async function startProvider(serve = realtime, options = {}) {
  const server = createServer().listen(0, "127.0.0.1");
  const sockets = new WebSocketServer({ server, ...options });
  const provider = { url: "", handshakes: [], closes: [] };
  sockets.on("connection", (socket, request) => {
    socket.on("close", (code) => provider.closes.push(code));
    serve(socket, provider.handshakes.push(request));
  });
  await once(server, "listening");
  provider.url = `http://127.0.0.1:${(server.address() as { port: number }).port}`;
  onTestFinished(() => {
    for (const socket of sockets.clients) socket.terminate();
    server.close();
  });
  return provider;
}

export async function recorder(options = {}, provider = undefined) {
  const { url, ...seen } = provider ?? (await startProvider());
  const all = { cassettes: scratchFolder(), record: "openai", upstream: url, ...options };
  const tape = await tapeFor(all);
  const replay = async (more = {}) => {
    await tape.close();
    return tapeFor({ cassettes: all.cassettes, strict: true, ...more });
  };
  return { tape, replay, cassettes: all.cassettes, ...seen };
}

export const urlOf = ({ url }, path = REALTIME) => `${url.replace("http", "ws")}/openai${path}`;

/** Resolves once it is open. Rejects with `{ status, body }` if it is turned down. */
export async function connect(url, { protocols = [], headers = {}, ...options } = {}) {
  const key = protocols.length > 1 || url.includes("key=") ? {} : { authorization: "Bearer test" };
  const socket = new WebSocket(url, protocols, { headers: { ...key, ...headers }, ...options });
  const got = [];
  let wake = () => {};
  let closure: { code: number; reason: string };
  socket.on("message", (data, isBinary) => {
    got.push(isBinary ? data : data.toString());
    wake();
  });
  const closed = new Promise<typeof closure>((resolve) =>
    socket.on("close", (code, reason) => {
      closure = { code, reason: reason.toString() };
      resolve(closure);
      wake();
    }),
  );
  await new Promise((resolve, reject) =>
    socket
      .on("open", resolve)
      .on("error", reject)
      .on("unexpected-response", async (_request, response) =>
        reject({ status: response.statusCode, headers: response.headers, body: await text(response) }),
      ),
  );
  const until = async (count) => {
    while (got.length < count && !closure) await new Promise<void>((resolve) => (wake = resolve));
    return got;
  };
  const send = (message) => socket.send(Buffer.isBuffer(message) ? message : JSON.stringify(message));
  const close = (code = 1000) => {
    socket.close(code);
    return closed;
  };
  return { socket, got, until, send, closed, close };
}

/** One whole session with `realtime`. */
export async function converse(url, said = "hello", options = {}) {
  const client = await connect(url, options);
  await client.until(1);
  client.send({ type: "session.update", event_id: `evt_${crypto.randomUUID()}` });
  client.send({ type: "response.create", text: said });
  await client.until(5);
  client.send(AUDIO);
  await client.until(6);
  client.send({ type: "bye" });
  return { got: client.got, closure: await client.closed, protocol: client.socket.protocol };
}

import { once } from "node:events";
import OpenAI from "openai";
import { OpenAIRealtimeWebSocket } from "openai/realtime/websocket";
import { OpenAIRealtimeWS } from "openai/realtime/ws";
import { ProxyAgent, WebSocket as StandardWebSocket } from "undici";
import { expect, onTestFinished, test, vi } from "vitest";
import { connectTo, proxyOf } from "../reach/support.js";
import { ask, rawRequest, tapeFor } from "../support/http.js";
import { connect, converse, REALTIME, recorder, startProvider, urlOf } from "./support.js";

const providers = { openai: { hosts: ["api.acme.test"] } };

async function recorded(options = {}) {
  const { tape, replay } = await recorder();
  const live = await converse(urlOf(tape));
  return { live, tape: await replay({ providers, ...options }) };
}

test.for([
  ["ws, at a fixed host", OpenAIRealtimeWS, () => "https://api.acme.test/v1"],
  ["ws, at our base URL", OpenAIRealtimeWS, ({ url }) => `${url}/openai/v1`],
  ["the standard WebSocket", OpenAIRealtimeWebSocket, () => "https://api.acme.test/v1"],
] as const)(
  "OpenAI's Realtime client records and replays under intercept(): %s",
  async ([, Client, baseOf]) => {
    vi.stubGlobal("WebSocket", StandardWebSocket);
    onTestFinished(() => void vi.unstubAllGlobals());
    const run = async (tape) => {
      const interception = tape.intercept();
      const socket = new (Client as typeof OpenAIRealtimeWS)(
        { model: "gpt-realtime" },
        new OpenAI({ apiKey: "test", baseURL: baseOf(tape) }),
      );
      const events = [];
      socket.on("event", (event) => events.push(event));
      socket.on("session.created", () => socket.socket.send('{"type":"response.create","text":"hi"}'));
      await socket.emitted("response.done");
      socket.close();
      await once(socket.socket, "close");
      interception.stop();
      return events;
    };
    const { tape, replay } = await recorder({ providers });
    const live = await run(tape);
    expect(live).toHaveLength(5);
    expect(await run(await replay({ providers }))).toEqual(live);
  },
);

test("a session replays through the proxy", async () => {
  const { tape, live } = await recorded({ proxy: true });

  const { url, certificate } = (await proxyOf(tape)).proxy;
  const dispatcher = new ProxyAgent({ uri: url, requestTls: { ca: certificate } });
  onTestFinished(() => dispatcher.destroy());
  const socket = new StandardWebSocket(`wss://api.acme.test${REALTIME}`, { dispatcher });
  expect((await once(socket, "message"))[0].data).toBe(live.got[0]);
  socket.close();
});

test("the proxy passes on a WebSocket to a path that is no provider's", async () => {
  const other = await startProvider();
  const tape = await tapeFor({ proxy: true, providers: { acme: { upstream: `${other.url}/api` } } });
  const { host } = new URL(other.url);
  const { socket } = await connectTo(tape, host);
  const { closure } = await converse(`ws://${host}/live`, "hi", { createConnection: () => socket });
  expect(closure.code).toBe(4001);
  expect(tape.requests).toHaveLength(0);
});

test("a page from elsewhere is turned down, and a local one is not", async () => {
  const { tape } = await recorded();
  await expect(connect(urlOf(tape), { origin: "https://site.test" })).rejects.toMatchObject({ status: 403 });
  expect(await (await connect(urlOf(tape), { origin: "http://localhost:3000" })).until(1)).toHaveLength(1);
});

test("beyond loopback, a live session needs the token", async () => {
  const env = { TOKENTAPE_TOKEN: "let-me-in-123456", OPENAI_API_KEY: "the-recorders-key" };
  const { tape, handshakes } = await recorder({ host: "0.0.0.0", env });
  await expect(connect(urlOf(tape))).rejects.toMatchObject({ status: 401 });
  await connect(urlOf(tape), { protocols: ["realtime", `openai-insecure-api-key.${env.TOKENTAPE_TOKEN}`] });
  expect(handshakes).toHaveLength(1);
  expect(JSON.stringify(handshakes[0].headers)).not.toContain(env.TOKENTAPE_TOKEN);
});

test("a message over the limit is refused from its head alone", async () => {
  const { tape } = await recorded({ proxy: true });
  const { socket } = await connectTo(tape, new URL(tape.url).host);
  const { closed } = await connect(urlOf(tape), { createConnection: () => socket });
  const head = Buffer.from([0x82, 0xff, 0, 0, 0, 0, 4, 0, 0, 1, 0, 0, 0, 0]);
  socket.write(head);
  expect((await closed).code).toBe(1009);
  expect(tape.requests[0].socket.close.code).toBe(1009);
});

test("another upgrade is served as plain HTTP, and a bad handshake is a 400", async () => {
  const tape = await tapeFor();
  const url = `${tape.url}/openai/v1/chat/completions`;
  const headers = { authorization: "Bearer test", connection: "Upgrade, HTTP2-Settings", upgrade: "h2c" };
  const body = JSON.stringify(ask("Hi"));
  expect(await rawRequest(url, { method: "POST", headers, body })).toMatchObject({
    status: 200,
    complete: true,
  });
  expect((await rawRequest(url, { headers: { ...headers, upgrade: "websocket" } })).status).toBe(400);
});

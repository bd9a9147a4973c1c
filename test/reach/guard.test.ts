import { execFile } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import tls from "node:tls";
import { promisify } from "node:util";
import { Worker } from "node:worker_threads";
import * as undici from "undici";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { connectTape } from "../../src/index.js";
import { scratchFolder } from "../support/folders.js";
import { ask, post, tapeFor } from "../support/http.js";
import { JSON_TYPE, startUpstream } from "../support/upstream.js";

/** Every made-up host lies on loopback, so a request that slipped through would arrive. */
const lookup = (_host, { all }, done) =>
  all ? done(null, [{ address: "127.0.0.1", family: 4 }]) : done(null, "127.0.0.1", 4);
const ownAgent = () => new undici.Agent({ connect: { lookup } });

async function setUp(options = {}) {
  const outside = await startUpstream((response) => response.writeHead(200, JSON_TYPE).end("{}"));
  const { port } = new URL(outside.url);
  const [acme, other] = ["api.acme.test", "other.test"].map((host) => new URL(`http://${host}:${port}`));
  const providers = { acme: { extends: "openai", upstream: acme.origin } };
  const tape = await tapeFor({ strict: true, quiet: true, providers, ...options });
  return { outside, acme, other, tape };
}

const written = (socket) => once(socket.end("GET / HTTP/1.1\r\nhost: a\r\n\r\n"), "data");

const CLIENTS = {
  "undici's fetch": (url) => undici.fetch(url, { dispatcher: ownAgent() }),
  "a client of undici": (url) =>
    new undici.Client(url.origin, { connect: { lookup } }).request({ method: "GET", path: "/" }),
  "a ClientRequest": (url) => once(new http.ClientRequest(url, { lookup }).end(), "response"),
  "a raw socket": ({ hostname, port }) => written(net.connect({ host: hostname, port, lookup })),
  "a TLS socket": ({ hostname, port }) => written(tls.connect({ host: hostname, port, lookup })),
  "a tunnel through a proxy on loopback": (url, proxy) =>
    undici.fetch(url, { dispatcher: new undici.ProxyAgent(proxy) }),
  "a plain request to that proxy": (url, proxy) => once(http.get(proxy, { path: url.href }), "response"),
};

test.for(Object.entries(CLIENTS))("%s is refused, and fails the verdict", async ([, send]) => {
  const { outside, acme, other, tape } = await setUp();
  for (const root of [tape, await connectTape(tape.url)]) {
    await using scope = await root.scope();
    scope.intercept();
    for (const url of [acme, other]) await expect(send(url, outside.url)).rejects.toThrow();
    await expect(async () => scope.verify()).rejects.toThrow(
      /acme's host.*base URL.*other\.test.*allowHosts/s,
    );
  }
  expect(outside.requests).toEqual([]);
});

test("a connection that was opened before the test is refused too", async () => {
  const { outside, acme, tape } = await setUp();
  const client = new undici.Client(acme.origin, { connect: { lookup } });
  const send = async () => (await client.request({ method: "GET", path: "/" })).body.text();
  await send();
  tape.intercept();
  await expect(send()).rejects.toThrow("was refused");
  expect(outside.requests).toHaveLength(1);
});

test("a provider's host is refused in a scope that is not strict, and another is not", async () => {
  const { acme, other, tape } = await setUp({ strict: false });
  tape.intercept();
  await expect(CLIENTS["a raw socket"](acme)).rejects.toThrow("acme's host");
  expect(String(await CLIENTS["a raw socket"](other))).toContain("200 OK");
});

test("loopback and allowHosts are let through", async () => {
  const { outside, other, tape } = await setUp({ allowHosts: ["other.test"] });
  tape.intercept();
  for (const url of [other, new URL(outside.url)])
    for (const name of ["undici's fetch", "a raw socket"]) await CLIENTS[name](url);
  expect(outside.requests).toHaveLength(4);
  tape.verify();
});

test("a global dispatcher that was set earlier, and a WebSocket, are answered", async () => {
  const { outside, acme, tape } = await setUp();
  const before = undici.getGlobalDispatcher();
  onTestFinished(() => undici.setGlobalDispatcher(before));
  tape.scope().intercept().stop();
  undici.setGlobalDispatcher(ownAgent());
  tape.intercept();
  expect((await undici.fetch(acme)).headers.get("x-tokentape-source")).toBe("miss");
  await expect(once(new WebSocket(`ws://${acme.host}/v1/live`, { lookup }), "open")).rejects.toThrow("404");
  expect(outside.requests).toEqual([]);
});

const FETCH_ON_DEMAND = `
  const { parentPort } = require("node:worker_threads");
  parentPort.on("message", async ([url, body]) => {
    const response = await fetch(url, { method: "POST", body, headers: { authorization: "Bearer test" } });
    parentPort.postMessage(await response.text());
  });`;

test.for([{}, { env: {} }, { execArgv: [] }])("a worker thread with %j is its test's", async (options) => {
  const { acme, other, tape } = await setUp();
  await using scope = tape.scope().reply("Mine");
  scope.intercept();
  const worker = new Worker(FETCH_ON_DEMAND, { eval: true, ...options });
  onTestFinished(async () => void (await worker.terminate()));
  for (const [url, text] of [
    [`${acme}v1/chat/completions`, "Mine"],
    [other.href, "was refused"],
  ]) {
    worker.postMessage([url, JSON.stringify(ask("Hi"))]);
    expect((await once(worker, "message"))[0]).toContain(text);
  }
  expect(() => scope.verify()).toThrow("other.test");
});

test("a Node child is its test's, whatever its environment", async () => {
  const { outside, acme, other, tape } = await setUp();
  await using scope = tape.scope().reply("Mine");
  scope.intercept();
  const script = `const [url, body] = process.argv.slice(1);
    const options = { method: "POST", headers: { authorization: "Bearer test" }, lookup: ${lookup} };
    require("node:http").request(url, options, (response) => response.pipe(process.stdout)).end(body);`;
  const child = async (url, env) =>
    (await promisify(execFile)(process.execPath, ["-e", script, url, JSON.stringify(ask("Hi"))], { env }))
      .stdout;
  expect(await child(`${acme}v1/chat/completions`, process.env)).toContain("Mine");
  expect(await child(other.href, { NODE_OPTIONS: "--max-old-space-size=200" })).toContain("was refused");
  expect(outside.requests).toEqual([]);
  expect(() => scope.verify()).toThrow("other.test");
});

test("the recorder's own connection is left alone, and a host with cassettes is never sent to allowHosts", async () => {
  const upstream = await startUpstream((response) => response.writeHead(200, JSON_TYPE).end("{}"));
  const cassettes = scratchFolder();
  const recorder = await tapeFor({ cassettes, record: "shop", upstream: upstream.url });
  recorder.intercept();
  expect((await post(`${upstream.url}/orders`, {})).headers.get("x-tokentape-source")).toBe("live");
  await recorder.close();

  const tape = await tapeFor({ cassettes, quiet: true });
  tape.intercept();
  const refusal = await (await post("https://api.shop.test/orders", {})).json();
  expect(refusal.error.message).toContain('providers: { shop: { upstream: "https://api.shop.test" } }');
  expect(refusal.error.message).not.toContain("allowHosts");
});

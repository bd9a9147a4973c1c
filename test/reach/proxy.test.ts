import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { connect as connectHttp2 } from "node:http2";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { connect as connectTls } from "node:tls";
import { describe, expect, onTestFinished, test } from "vitest";
import { scratchFolder, writeFile } from "../support/folders.js";
import { answerOf, ask, post, rawRequest, tapeFor } from "../support/http.js";
import { JSON_TYPE, startUpstream } from "../support/upstream.js";
import { ACME, CHAT_URL, clientOf, connectTo, proxyOf } from "./support.js";

const proxyFor = (options = {}) => tapeFor({ proxy: true, providers: ACME, ...options });

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

/** Answers only once its client has finished writing, as some protocols do. */
const startEcho = () =>
  listening(
    createServer({ allowHalfOpen: true }, (socket) => {
      const pieces = [];
      socket.on("error", () => {}).on("data", (piece) => pieces.push(piece));
      socket.on("end", () => socket.end(Buffer.concat(pieces)));
    }),
  );

describe("a provider's host", () => {
  test("records through the proxy, and replays through it and by base URL", async () => {
    const upstream = await startUpstream((response) => response.writeHead(200, JSON_TYPE).end('{"ok":1}'));
    const cassettes = scratchFolder();
    const recorder = await proxyFor({ cassettes, record: "acme", upstream: upstream.url });
    expect(await (await (await clientOf(recorder))()).text()).toBe('{"ok":1}');
    expect(upstream.requests[0].url).toBe("/v1/chat/completions");
    await recorder.close();

    const tape = await proxyFor({ cassettes });
    const replies = [
      await (await clientOf(tape))(),
      await post(`${tape.baseURL("acme")}/chat/completions`, ask("Hi")),
    ];
    for (const reply of replies) expect(await reply.text()).toBe('{"ok":1}');
  });

  test("is known by a pattern, a port, a path, and over plain HTTP", async () => {
    const providers = {
      ...ACME,
      one: { extends: "openai", upstream: "https://shared.test:8443/one" },
      two: { extends: "openai", upstream: "https://shared.test:8443/two/v1/" },
      plain: { extends: "openai", upstream: "http://plain.test" },
    };
    const tape = await proxyFor({ providers });
    const send = await clientOf(tape);
    const bases = [
      "https://A.eu.acme.test",
      "https://shared.test:8443/one",
      "https://shared.test:8443/two",
      "http://plain.test",
    ];
    for (const base of bases) expect((await send(`${base}/v1/chat/completions`)).status).toBe(200);
    expect(tape.requests.map(({ provider }) => provider)).toEqual(["acme", "one", "two", "plain"]);
  });

  test("is answered when the whole URL is sent, with no tunnel", async () => {
    const tape = await proxyFor();
    const headers = { authorization: "Bearer test", "proxy-connection": "keep-alive" };
    const body = JSON.stringify(ask("Hi"));
    expect((await rawRequest(tape.url, { method: "POST", path: CHAT_URL, headers, body })).status).toBe(200);
    expect(tape.requests[0].request.headers).not.toHaveProperty("proxy-connection");
  });

  test("stays the provider's when it is recorded from elsewhere", async () => {
    const tape = await proxyFor({
      cassettes: scratchFolder(),
      record: "openai",
      upstream: "http://relay.test",
    });
    const { hosts } = await proxyOf(tape);
    expect(hosts).toContainEqual({ provider: "openai", host: "api.openai.com", path: "" });
  });

  test("speaks HTTP/2 to a client that offers nothing else", async () => {
    const tape = await proxyFor();
    const { socket } = await connectTo(tape, "api.acme.test:443");
    const ca = (await proxyOf(tape)).proxy.certificate;
    const createConnection = () =>
      connectTls({ socket, ca, servername: "api.acme.test", ALPNProtocols: ["h2"] });
    const session = connectHttp2("https://api.acme.test", { createConnection }).on("error", () => {});
    const models = await text(session.request({ ":path": "/v1/models", authorization: "Bearer test" }));
    expect(JSON.parse(models).object).toBe("list");
  });

  test.for([
    ["disconnect", "UND_ERR_SOCKET"],
    ["reset", "ECONNRESET"],
  ])("has the fault %s", async ([type, code]) => {
    const tape = await proxyFor();
    tape.fail({ type, after: 2 });
    const response = await (await clientOf(tape))(CHAT_URL, ask("Hi", { stream: true }));
    await expect(response.text()).rejects.toMatchObject({ cause: { code } });
  });

  test("is answered in the scope of the proxy's user, or of the request", async () => {
    const tape = await proxyFor();
    const [user] = ["a: b/é%41@", "other"].map((name) => tape.scope({ name, folder: "any" }).reply(name));
    const send = await clientOf(user);
    expect(await answerOf(send())).toBe("a: b/é%41@");
    expect(await answerOf(send(CHAT_URL, ask("Hi"), { "x-tokentape-scope": "other" }))).toBe("other");
  });

  test("does not lead to the control API", async () => {
    const tape = await proxyFor();
    await (await clientOf(tape))("https://api.acme.test/_tokentape/rules", { reply: "planted" });
    expect(await (await fetch(`${tape.url}/_tokentape/rules`)).json()).toEqual([]);
  });
});

describe("another host", () => {
  test("is tunnelled unread, to its last byte", async () => {
    const tape = await proxyFor();
    const { socket } = await connectTo(tape, await startEcho());
    const sent = "\x16 not HTTP ".repeat(50_000);
    socket.allowHalfOpen = true;
    expect(await text(socket.end(sent))).toBe(sent);
    expect(tape.requests).toEqual([]);
  });

  test("gets a plain request, without the proxy's credentials or the scope", async () => {
    const other = await startUpstream((response) => response.writeHead(201, { "x-own": "1" }).end("theirs"));
    const headers = { "proxy-authorization": "Basic eDp5", "x-tokentape-scope": "mine" };
    const sent = { method: "PUT", path: `${other.url}/a?b`, headers, body: "ours" };
    expect(await rawRequest((await proxyFor()).url, sent)).toMatchObject({
      status: 201,
      text: "theirs",
      headers: { "x-own": "1" },
    });
    expect([other.requests[0].url, `${other.requests[0].body}`]).toEqual(["/a?b", "ours"]);
    expect(Object.keys(other.requests[0].headers).join()).not.toMatch(/proxy|tokentape/);
  });

  test("is reached by way of the machine's own proxy", async () => {
    const asked = [];
    const outer = createHttpServer().on("connect", ({ url, headers }, socket) => {
      asked.push([url, headers["proxy-authorization"]]);
      socket.end("HTTP/1.1 200 OK\r\n\r\nfrom beyond");
    });
    const tape = await proxyFor({ env: { HTTPS_PROXY: `http://me:p%40ss@${await listening(outer)}` } });
    const { status } = await connectTo(tape, "elsewhere.test:443");
    expect([status, asked]).toEqual([200, [["elsewhere.test:443", `Basic ${btoa("me:p@ss")}`]]]);
  });

  test("that cannot be reached is a 502", async () => {
    const gone = await startUpstream(() => {});
    gone.close();
    const { status, message } = await connectTo(await proxyFor(), new URL(gone.url).host);
    expect([status, message]).toEqual([502, expect.stringContaining("ECONNREFUSED")]);
  });

  test("is refused in a strict run, which fails that scope", async () => {
    const tape = await proxyFor({ strict: true });
    const [guilty, innocent] = [tape.scope("guilty"), tape.scope()];
    const headers = { "proxy-authorization": `Basic ${btoa("tokentape-scope-guilty:none")}` };
    expect(await connectTo(tape, "elsewhere.test:443", headers)).toMatchObject({
      status: 403,
      message: expect.stringContaining("allowHosts"),
    });
    expect((await rawRequest(tape.url, { path: "http://plain.test/", headers })).status).toBe(403);
    expect(() => guilty.verify()).toThrow(/elsewhere\.test.*plain\.test/s);
    innocent.verify();
  });

  test.for(["api.acme.test.evil.test:443", "xapi.acme.test:443", "api.acme.test:8443", "eu.acme.test:443"])(
    "such as %s is not taken for a provider's",
    async (authority) =>
      expect((await connectTo(await proxyFor({ strict: true }), authority)).status).toBe(403),
  );

  test("is let through if allowHosts has it", async () => {
    const [allowed, other] = [await startEcho(), await startEcho()];
    const tape = await proxyFor({ strict: true, allowHosts: [allowed] });
    expect([(await connectTo(tape, allowed)).status, (await connectTo(tape, other)).status]).toEqual([
      200, 403,
    ]);
    await expect(proxyFor({ allowHosts: ["https://a.test/"] })).rejects.toThrow(/allowHosts.*must be a host/);
  });

  test("is not our own base URL, even in a strict run", async () => {
    const tape = (await proxyFor({ strict: true })).reply("ours");
    expect(await answerOf((await clientOf(tape))(`${tape.baseURL("openai")}/chat/completions`))).toBe("ours");
  });
});

describe("the guards", () => {
  test("refuse CONNECT unless the server is a proxy", async () => {
    const tape = await tapeFor({ providers: ACME });
    expect(await connectTo(tape, "api.acme.test:443")).toMatchObject({
      status: 405,
      message: expect.stringContaining("--proxy"),
    });
    expect((await proxyOf(tape)).proxy).toBeNull();
  });

  test("refuse a page from elsewhere, and a target that is no host", async () => {
    const tape = await proxyFor();
    const origin = "https://elsewhere.test";
    expect((await connectTo(tape, "api.acme.test:443", { origin })).status).toBe(403);
    expect((await (await clientOf(tape))(CHAT_URL, ask("Hi"), { origin })).status).toBe(403);
    for (const target of ["api.acme.test", "api.acme.test:99999"])
      expect((await connectTo(tape, target)).status).toBe(400);
  });

  test("ask for the token beyond loopback", async () => {
    const token = "made:up/token";
    const tape = await proxyFor({ host: "0.0.0.0", env: { TOKENTAPE_TOKEN: token } });
    const wrong = { "proxy-authorization": `Basic ${btoa("any:wrong")}` };
    for (const authority of ["api.acme.test:443", await startEcho()]) {
      expect(await connectTo(tape, authority)).toMatchObject({
        status: 407,
        headers: { "proxy-authenticate": expect.any(String) },
      });
      expect((await connectTo(tape, authority, wrong)).status).toBe(407);
    }
    expect((await rawRequest(tape.url, { path: CHAT_URL })).status).toBe(407);
    expect((await (await clientOf(tape, { "x-tokentape-token": token }))()).status).toBe(200);
  });
});

test("the authority is the run's own, no key is written, and what was trusted still is", async () => {
  const outer = writeFile(scratchFolder(), "own.pem", "THE USER'S OWN ROOT");
  const [tape, other] = [
    await proxyFor({ env: { REQUESTS_CA_BUNDLE: outer, NODE_EXTRA_CA_CERTS: outer } }),
    await proxyFor(),
  ];
  const { certificate, variables } = (await proxyOf(tape)).proxy;
  const read = (name) => readFileSync(variables[name], "utf8");
  expect(new X509Certificate(certificate).ca).toBe(true);
  expect(certificate).not.toBe((await proxyOf(other)).proxy.certificate);
  expect(read("SSL_CERT_FILE").match(/BEGIN CERTIFICATE/g).length).toBeGreaterThan(50);
  for (const name of ["REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"]) expect(read(name)).toContain("OWN ROOT");

  const folder = dirname(variables.SSL_CERT_FILE);
  for (const file of readdirSync(folder)) {
    expect(readFileSync(join(folder, file), "utf8")).toContain(certificate);
    expect(readFileSync(join(folder, file), "utf8")).not.toContain("PRIVATE KEY");
  }
  await tape.close();
  expect(existsSync(folder)).toBe(false);
});

test("clients that leave in mid-handshake, or do not trust the authority, do the server no harm", async () => {
  const tape = await proxyFor();
  for (const first of ["", "\x16", "\x16 no handshake at all", "PRI ", "GET"]) {
    const { socket } = await connectTo(tape, "api.acme.test:443");
    socket.on("error", () => {}).write(first, () => socket.resetAndDestroy());
  }
  const { socket } = await connectTo(tape, "api.acme.test:443");
  const [error] = await once(connectTls({ socket, servername: "api.acme.test" }), "error");
  expect(error.code).toBe("UNABLE_TO_VERIFY_LEAF_SIGNATURE");
  expect((await (await clientOf(tape))()).status).toBe(200);
});

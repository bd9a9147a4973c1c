import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openApiDocument } from "../../src/control/openapi.js";
import { CONTROL_ROUTES } from "../../src/control/routes.js";
import { cassetteFiles, scratchFolder } from "../support/folders.js";
import { answerOf, ask, chat, post, rawRequest } from "../support/http.js";
import { answering, recording } from "../support/recording.js";

const TOKEN = "made-up-token-0042";
const LIVE = [
  ["POST", "/openai/v1/chat/completions"],
  ["GET", "/openai/v1/models"],
  ["GET", "/s/x/openai/v1/models"],
];
/** Every operation that the control API describes, at the root and below a scope. */
const CONTROL = Object.entries(openApiDocument(CONTROL_ROUTES).paths)
  .filter(([path]) => !/^\/(?:health|assets.*)?$/.test(path))
  .flatMap(([path, operations]) =>
    Object.keys(operations).flatMap((method) =>
      ["", "/s/x"].map((scope) => [
        method.toUpperCase(),
        `${scope}/_tokentape${path.replace(/\{\w+\}/, "1")}`,
      ]),
    ),
  );

async function statuses(tape, routes, headers) {
  const send = ([method, path]) =>
    rawRequest(tape.url + path, { method, headers, body: method === "POST" ? "{}" : undefined });
  return [...new Set((await Promise.all(routes.map(send))).map(({ status }) => status))];
}

const recorder = (options = {}) =>
  recording(answering("paid"), { ...options, env: { OPENAI_API_KEY: "real-key-1234", ...options.env } });

describe("on loopback", () => {
  test.each([
    { origin: "https://evil.example" },
    { origin: "null" },
    { origin: "http://localhost.evil.example" },
    { origin: "http://127.0.0.1.evil.example" },
    { referer: "https://evil.example/page" },
    { "sec-fetch-site": "cross-site" },
    { host: "evil.example:8273" },
    { host: "localhost.evil.example" },
  ])("%o can use no control route, and cause no live call", async (headers) => {
    const { tape, upstream } = await recorder();
    expect(CONTROL.length).toBeGreaterThan(20);
    expect(await statuses(tape, [...CONTROL, ...LIVE], headers)).toEqual([403]);
    // A link to the page may come from anywhere.
    const isLink = !headers.origin && !headers.host;
    expect(await statuses(tape, [["GET", "/_tokentape/"]], headers)).toEqual([isLink ? 200 : 403]);
    expect(upstream.requests).toEqual([]);
  });

  test.each([
    {},
    { origin: "http://localhost:5173", "sec-fetch-site": "cross-site" },
    { origin: "https://dev.example" },
  ])("%o is let in", async (headers) => {
    const { tape } = await recorder({ allowOrigins: ["https://dev.example"] });
    expect(await statuses(tape, [...LIVE, ["GET", "/_tokentape/requests"]], headers)).toEqual([200]);
  });
});

describe("beyond loopback", () => {
  const exposed = (env = {}) =>
    recorder({ host: "0.0.0.0", strict: false, env: { TOKENTAPE_TOKEN: TOKEN, ...env } });

  test.each([
    [{}, TOKEN],
    [{ "x-tokentape-token": "wrong", authorization: "Bearer wrong" }, TOKEN],
    [{ "x-tokentape-token": "" }, ""],
  ])("%o gets neither control nor a live call", async (headers, token) => {
    const { tape, upstream } = await exposed({ TOKENTAPE_TOKEN: token });
    expect(await statuses(tape, [...CONTROL, ...LIVE], headers)).toEqual([401]);
    expect(upstream.requests).toEqual([]);
  });

  test.each([{ "x-tokentape-token": TOKEN }, { authorization: `Bearer ${TOKEN}` }, { "x-api-key": TOKEN }])(
    "%o works under a service name, and is not sent on",
    async (headers) => {
      const { tape, upstream } = await exposed();
      const routes = [...LIVE, ["GET", "/_tokentape/requests"]];
      expect(await statuses(tape, routes, { host: "tokentape:8273", ...headers })).toEqual([200]);
      expect(JSON.stringify([upstream.requests.map((sent) => sent.headers), tape.requests])).not.toContain(
        TOKEN,
      );
    },
  );

  test("the token is no provider's key", async () => {
    const { tape, upstream } = await exposed({ OPENAI_API_KEY: "" });
    expect(await statuses(tape, LIVE, { authorization: `Bearer ${TOKEN}` })).toEqual([401]);
    expect(upstream.requests).toEqual([]);
  });

  test("replay and health need no token", async () => {
    const { tape } = await exposed();
    const routes = [
      ["GET", "/_tokentape/health"],
      ["GET", "/anthropic/v1/models"],
    ];
    expect(await statuses(tape, routes, { host: "tokentape:8273", "x-api-key": "any" })).toEqual([200]);
  });
});

describe("nothing sent over HTTP leaves the cassette folder or the upstream", () => {
  test("not by a scope's name, a path or a prompt", async () => {
    const outer = scratchFolder();
    const { tape, upstream } = await recorder({ cassettes: join(outer, "a", "cassettes") });
    const send = (path) =>
      rawRequest(tape.url, { path, method: "POST", body: JSON.stringify(ask("../../up")) });
    for (const scope of [
      "%2e%2e",
      ".git",
      "..%2F..%2Fout",
      "%2Ftmp",
      "a%00b",
      "..%5Cout",
      "node_modules",
      "x.json.lock",
    ]) {
      expect((await send(`/s/${scope}/openai/v1/chat/completions`)).status).toBe(200);
    }
    for (const path of ["//other.invalid/x", "/@other.invalid/x"])
      expect((await send(`/openai${path}`)).status).toBe(200);
    for (const path of ["/../x", "/v1/%2e%2e/x", "/v1/..%2fx"])
      expect((await send(`/openai${path}`)).status).toBe(400);
    expect((await send("http://other.invalid/openai/v1/models")).status).toBe(404);
    expect(upstream.requests).toHaveLength(10);
    expect(cassetteFiles(outer).map((name) => name.split("/").slice(0, 2).join("/"))).toEqual(
      Array(10).fill("a/cassettes"),
    );
    expect(
      (await (await fetch(`${tape.url}/_tokentape/metrics`)).text()).match(/^tokentape_cassettes (\d+)/m)[1],
    ).toBe("10");
  });

  test.each([
    { folder: "../out" },
    { folder: "/tmp" },
    { folder: "a/../../out" },
    { folder: "..\\out" },
    { cassettes: "/tmp" },
    { upstream: "http://127.0.0.1:1" },
    { providers: { openai: { upstream: "http://127.0.0.1:1" } } },
    { record: ["avey"] },
  ])("not by the setting %o", async (settings) => {
    const { tape } = await recorder();
    expect((await post(`${tape.url}/_tokentape/settings`, settings, { method: "PATCH" })).status).toBe(400);
  });

  test("not through a link", async () => {
    const outer = scratchFolder();
    const { tape } = await recorder({ cassettes: join(outer, "cassettes") });
    for (const name of ["cassettes", "out"]) mkdirSync(join(outer, name));
    symlinkSync(join(outer, "out"), join(outer, "cassettes", "link"));
    await answerOf(chat({ url: `${tape.url}/s/link` }, ask("Hi")));
    await expect(tape.close()).rejects.toThrow("outside the cassette folder");
    expect(cassetteFiles(join(outer, "out"))).toEqual([]);
  });
});

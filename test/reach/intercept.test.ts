import { once } from "node:events";
import http from "node:http";
import http2 from "node:http2";
import { get, request } from "node:https";
import { json, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText } from "ai";
import OpenAI from "openai";
import pLimit from "p-limit";
import { Agent } from "undici";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { connectTape, startTape } from "../../src/index.js";
import { runShell, userProject } from "../support/doc-examples.js";
import { scratchFolder, writeFile } from "../support/folders.js";
import { answerOf, ask, post, tapeFor } from "../support/http.js";
import { JSON_TYPE, startUpstream } from "../support/upstream.js";
import { ACME, CHAT_URL } from "./support.js";

// Made before any interception, as an app's modules make them.
const settings = { baseURL: "https://api.acme.test/v1", apiKey: "made-up" };
const official = new OpenAI({ ...settings, maxRetries: 0 });
const vercel = createOpenAI(settings)("gpt-4o");

const BODY = JSON.stringify(ask("Hi"));
const KEY = { authorization: "Bearer test" };
const contentOf = (completion) => completion.choices[0].message.content;
const answered = async (outgoing) => contentOf(await json((await once(outgoing.end(BODY), "response"))[0]));

const CLIENTS = {
  openai: async () => contentOf(await official.chat.completions.create(ask("Hi"))),
  "Vercel's AI SDK": async () => (await generateText({ model: vercel, prompt: "Hi", maxRetries: 0 })).text,
  "fetch with a Request": () =>
    answerOf(fetch(new Request(CHAT_URL, { method: "POST", body: BODY, headers: KEY }))),
  "fetch with its own dispatcher": () => answerOf(post(CHAT_URL, BODY, { dispatcher: new Agent() })),
  "https with a URL": () => answered(request(CHAT_URL, { method: "POST", headers: KEY })),
  "http with options": () => {
    const headers = { ...KEY, Host: "api.acme.test" };
    return answered(
      http.request({
        host: "api.acme.test",
        port: 80,
        path: "/v1/chat/completions",
        method: "POST",
        headers,
      }),
    );
  },
  http2: async () => {
    const session = http2.connect("https://api.acme.test");
    const stream = session.request({ ":method": "POST", ":path": "/v1/chat/completions", ...KEY });
    return contentOf(await json(stream.end(BODY)).finally(() => session.close()));
  },
};

const server = await startTape({ env: {}, quiet: true, providers: ACME });
afterAll(() => server.close());

describe.for([
  ["the library", server],
  ["connectTape", await connectTape(server.url)],
])("%s", ([, root]) => {
  test.concurrent.for(Object.entries(CLIENTS))(
    "keeps %s apart from the tests beside it",
    async ([name, send]) => {
      await using tape = await root.scope();
      tape.intercept();
      await tape.reply(name);
      for (const ms of [3, 0, 7]) expect(await sleep(ms).then(send)).toBe(name);
      expect(await tape.requests).toHaveLength(3);
    },
  );

  test("refuses other hosts once it is strict, but for loopback, and fails the verdict", async () => {
    const local = await startUpstream((response) => response.end("local"));
    await using tape = await root.scope();
    tape.intercept();
    await tape.configure({ strict: true });
    expect(await (await fetch(local.url)).text()).toBe("local");
    expect((await fetch("https://one.test/")).status).toBe(403);
    expect(await text((await once(get("https://two.test/"), "response"))[0])).toContain("allowHosts");
    await expect(async () => tape.verify()).rejects.toThrow(/one\.test.*two\.test/s);
  });
});

const limit = pLimit(1);

test.concurrent.for(["One", "Two", "Three"])(
  "a job in a shared queue is its own test's: %s",
  async (word) => {
    await using tape = server.scope().reply(word);
    tape.intercept();
    expect(await Promise.all([limit(CLIENTS.openai), limit(CLIENTS.openai)])).toEqual([word, word]);
  },
);

test("a stream comes as it is played, with its fault, from the URL that was asked", async () => {
  await using tape = server.scope().fail({ type: "disconnect", after: 2 });
  tape.intercept();
  const response = await post(CHAT_URL, ask("Hi", { stream: true }));
  expect(response.url).toBe(CHAT_URL);
  await expect(response.text()).rejects.toThrow("terminated");
});

test("it ends with stop(), or with its scope or server", async () => {
  const real = await startUpstream((response) => response.end("the host itself"));
  const tape = await tapeFor({ providers: { local: { extends: "openai", upstream: real.url } } });
  const isIntercepted = async () => (await fetch(real.url)).headers.has("x-tokentape-source");
  for (const end of [
    (_scope, interception) => interception.stop(),
    (scope) => scope.close(),
    () => tape.close(),
  ]) {
    const scope = tape.scope();
    const interception = scope.intercept();
    expect(await isIntercepted()).toBe(true);
    await end(scope, interception);
    expect(await isIntercepted()).toBe(false);
  }
});

test("code that no test started is served while one test intercepts", async () => {
  const app = await startUpstream(async (response) =>
    response.end(await answerOf(post(CHAT_URL, BODY)).catch((error) => `${error.cause}`)),
  );
  const begin = async (name) => {
    await sleep(0);
    const tape = server.scope().reply(name);
    onTestFinished(() => tape.close());
    tape.intercept();
  };
  await begin("first");
  expect(await (await fetch(app.url)).text()).toBe("first");
});

test("a test's scope is not inherited by a promise that was made before it intercepted", async () => {
  const script = `
    import { startTape } from "tokentape";
    const server = await startTape({ providers: ${JSON.stringify(ACME)} });
    await Promise.all([0, 1].map(() => Promise.resolve().then(() => server.scope().intercept())));
    process.on("unhandledRejection", () => {});
    await fetch("${CHAT_URL}").catch((error) => console.log(error.cause.message));
    await server.close();`;
  const folder = userProject();
  writeFile(folder, "script.js", script);
  expect((await runShell("node script.js", folder)).stdout).toContain("2 scopes are intercepting");
});

test("what is recorded by interception replays by base URL", async () => {
  const upstream = await startUpstream((response) => response.writeHead(200, JSON_TYPE).end('{"ok":1}'));
  const options = { providers: ACME, cassettes: scratchFolder() };
  const recorder = await tapeFor({ ...options, record: "acme", upstream: upstream.url });
  recorder.intercept();
  expect(await (await post(CHAT_URL, BODY)).text()).toBe('{"ok":1}');
  await recorder.close();
  const url = `${(await tapeFor(options)).baseURL("acme")}/chat/completions`;
  expect(await (await post(url, BODY)).text()).toBe('{"ok":1}');
});

import { describe, expect, test } from "vitest";
import { changesBetween } from "../../src/upkeep/drift/changes.js";
import { exchanges, hasCorpus } from "../support/corpus.js";
import { readCassettes } from "../support/folders.js";
import { ask, post, tapeFor } from "../support/http.js";
import { chatStream, chunk, JSON_TYPE, SSE, startUpstream } from "../support/upstream.js";
import { cassetteFrom, chatCassette, project, SECRET, takeOf } from "./support.js";

const recorded = chatCassette(ask("hi", { stream: true }), takeOf(chatStream("Hel", "lo")));
const renamed = chatStream("Hi").replaceAll('"role"', '"author"');
const messages = [{ role: "user", content: "Hi" }];
const contents = [{ role: "user", parts: [{ text: "Hi" }] }];
const converse = { messages: [{ role: "user", content: [{ text: "Hi" }] }] };
const claude = { max_tokens: 500, messages };
const onBedrock = "/model/anthropic.claude-3-haiku-20240307-v1%3A0";
const GENERATIONS = {
  openai: [["/v1/responses", { model: "gpt-4o", input: "Hi", stream: true }]],
  anthropic: [["/v1/messages", { ...claude, model: "claude-sonnet-4-5", stream: true }]],
  gemini: ["generateContent", "streamGenerateContent", "streamGenerateContent?alt=sse"].map((method) => [
    `/v1beta/models/gemini-2.5-flash:${method}`,
    { contents },
  ]),
  vertex: [
    [
      "/v1/projects/p/locations/global/publishers/google/models/gemini-2.5-flash:generateContent",
      { contents },
    ],
  ],
  bedrock: [
    [`${onBedrock}/converse`, converse],
    [`${onBedrock}/converse-stream`, converse],
    [`${onBedrock}/invoke-with-response-stream`, { ...claude, anthropic_version: "bedrock-2023-05-31" }],
  ],
  ollama: [["/api/chat", { model: "llama3.2", messages }]],
  azure: [["/openai/deployments/mine/chat/completions?api-version=2024-10-21", { messages, stream: true }]],
};
const answering =
  (body, status = 200, headers = SSE) =>
  (response) =>
    response.writeHead(status, headers).end(body);

/** A turn as these tests write it. */
const asWritten = ({ request, takes }) => ({
  version: 1,
  request,
  takes: takes.map(({ requestHash: _, ...take }) => take),
});

async function drift(
  respond,
  words = ["--yes"],
  { files = { "cassettes/a.json": recorded }, ...options } = {},
) {
  const upstream = await startUpstream(respond);
  const { run, cassettes } = project(files);
  const result = await run(["drift", "openai", "--upstream", upstream.url, ...words], options);
  return { ...result, upstream, stored: readCassettes(cassettes).map(asWritten) };
}

test("new wording, ids, chunking and comments are no drift, and change no file", async () => {
  const live = `: ping\n\n${chatStream("Good", " day", " to", " you").replaceAll("made-up", "other")}`;
  const { status, stdout, stored, upstream } = await drift(answering(live), ["--yes", "--update"], {
    env: { OPENAI_API_KEY: SECRET },
  });
  expect(stdout).toBe(`1 request to send to openai at ${upstream.url}\n1 turn: 1 same.\n`);
  expect([status, stored]).toEqual([0, [recorded]]);
  const [{ url, headers, json }] = upstream.requests;
  expect([url, headers.authorization, json]).toEqual([
    "/v1/chat/completions",
    `Bearer ${SECRET}`,
    recorded.request.body,
  ]);
});

test("a renamed field is reported, and not written", async () => {
  const { status, stdout, stored } = await drift(answering(renamed));
  expect(stdout).toMatch(/choices\[\]\.delta\.role is gone\n.*choices\[\]\.delta\.author is new/);
  expect([status, stored]).toEqual([1, [recorded]]);
});

test("--update stores the new take, redacted, and keeps a deliberate failure", async () => {
  const failure = takeOf("{}", { status: 429, headers: JSON_TYPE });
  const files = { "cassettes/a.json": { ...recorded, takes: [failure, ...recorded.takes] } };
  const { status, stored } = await drift(
    answering(renamed.replace("Hi", "8f3kd92jf83k")),
    ["--yes", "--update"],
    {
      files,
      env: { OPENAI_API_KEY: "8f3kd92jf83k" },
    },
  );
  const [first, second] = stored[0].takes;
  expect([status, first]).toEqual([0, failure]);
  expect(second.frames.map(([, text]) => text).join("")).toMatch(
    /"author":"assistant","content":"\[REDACTED[^"]*\]"/,
  );
});

test.each([
  ["could not check: status 429: Slow", answering('{"error":{"message":"Slow"}}', 429, JSON_TYPE)],
  ["could not check: an error in the stream", answering('data: {"error":{"message":"x"}}\n\n')],
  ["could not check: tokentape cannot reach", (response) => response.destroy()],
  ["could not check: no whole answer within 1 s", (response) => response.writeHead(200, SSE).write(":\n\n")],
  ["status: was 200, and is now 404", answering('{"error":{"message":"No model"}}', 404, JSON_TYPE)],
  ["ending: no terminal event", answering(chunk("Hi"))],
  ["content-type was text/event-stream", answering("<html>", 200, { "content-type": "text/html" })],
])("a failure never replaces a good take: %s", async (message, respond) => {
  const { status, stdout, stored } = await drift(respond, ["--yes", "--update", "--timeout", "1"]);
  expect(stdout).toContain(message);
  expect([status, stored]).toEqual([1, [recorded]]);
});

const ANSWER = "The capital of Norway is Oslo.";
const firstTurn = chatCassette(ask("hi", { stream: true }), takeOf(chatStream(ANSWER)));
const withHistory = (said) => ({
  messages: [...ask("hi").messages, { role: "assistant", content: said }, { role: "user", content: "And?" }],
});

test.each([
  ["sends the conversation back", ask("", { stream: true, ...withHistory("Oslo.") })],
  ["quotes the answer", ask(`Translate: ${ANSWER}`, { stream: true })],
  ["names the answer's id", ask("And?", { stream: true, after: "chatcmpl-made-up" })],
])("--update refuses to change a turn when a later one %s", async (_how, body) => {
  const later = chatCassette(body, takeOf(chatStream("Yes").replaceAll("made-up", "later")));
  const files = { "cassettes/a.json": firstTurn, "cassettes/b.json": later };
  const { status, stdout, stored } = await drift(answering(renamed), ["--yes", "--update"], { files });
  expect(stdout).toMatch(/a\.json: changed, and not updated: cassettes.b\.json carries on from its answer/);
  expect(stdout).toContain("b.json: updated");
  expect([status, stored[0]]).toEqual([1, firstTurn]);
});

test("--update is not held up by another test's copy of the conversation", async () => {
  const later = chatCassette(ask("", { stream: true, ...withHistory(ANSWER) }), recorded.takes[0]);
  const files = {
    "cassettes/a/1.json": firstTurn,
    "cassettes/b/1.json": firstTurn,
    "cassettes/b/2.json": later,
  };
  const { stdout } = await drift(answering(renamed), ["--yes", "--update"], { files });
  expect(stdout).toMatch(/a.1\.json: updated.*b.1\.json: changed, and not updated/s);
});

test("--update refuses to put one answer in the place of three takes", async () => {
  const three = { ...recorded, takes: ["a", "b", "c"].map((text) => takeOf(chatStream(text))) };
  const files = { "cassettes/a.json": three };
  const { status, stdout, stored } = await drift(answering(renamed), ["--yes", "--update"], { files });
  expect(stdout).toContain("one new answer cannot replace its 3 takes");
  expect([status, stored]).toEqual([1, [three]]);
});

test.each([
  [undefined, 0, 2],
  ["no\n", 0, 2],
  ["yes\n", 1, 0],
])("with the answer %j it sends %i", async (input, sent, expected) => {
  const { status, stdout, upstream } = await drift(answering(chatStream("Hi")), [], { input });
  expect(stdout).toContain("1 request to send");
  expect([upstream.requests.length, status]).toEqual([sent, expected]);
});

test("only plain generation requests of the named provider are sent", async () => {
  const responses = (fields) => ({ path: "/v1/responses", body: { model: "m", input: "hi", ...fields } });
  const requests = [
    { method: "DELETE" },
    { path: "/v1/fine_tuning/jobs" },
    { path: "/v1/batches/1/cancel#/chat/completions" },
    { path: "/v1/../chat/completions" },
    { path: "/surveys/1/responses", body: { rating: 5 } },
    { body: ask("Use [REDACTED]") },
    responses({ background: true }),
    responses({ previous_response_id: "resp_1" }),
    responses({ conversation: "conv_1" }),
    responses({ tools: [{ type: "mcp" }] }),
    { provider: "avey" },
    {
      path: "/v1/messages",
      query: { key: "[REDACTED]" },
      body: ask("hi", { seed: { $integer: "9007199254740993" } }),
    },
  ];
  const files = Object.fromEntries(
    requests.map((fields, index) => [
      `cassettes/${index}.json`,
      { ...recorded, request: { ...recorded.request, ...fields } },
    ]),
  );
  const { stdout, upstream } = await drift(answering(chatStream("Hi")), ["--yes", "--json"], { files });
  expect(JSON.parse(stdout).results.filter(({ outcome }) => outcome === "skipped")).toHaveLength(10);
  expect(upstream.requests).toMatchObject([
    { url: "/v1/messages", headers: { "anthropic-version": "2023-06-01" } },
  ]);
  expect(upstream.requests[0].body.toString()).toContain('"seed":9007199254740993');
});

test("with no key for a configured host, nothing is asked or sent", async () => {
  const upstream = await startUpstream(answering(""));
  const config = { providers: { openai: { upstream: upstream.url } } };
  const { run } = project({ "cassettes/a.json": recorded, "tokentape.config.json": config });
  const { status, stderr } = await run(["drift", "openai", "--yes"]);
  expect([status, stderr, upstream.requests]).toEqual([
    2,
    "tokentape: no key for openai: set OPENAI_API_KEY\n",
    [],
  ]);
});

test("nulls, empty lists and a model's own JSON are no drift, but a new type of value is", () => {
  const request = { provider: "anthropic", method: "POST", path: "/v1/messages", body: {} };
  const plain = (input, fields) =>
    takeOf(JSON.stringify({ content: [{ type: "tool_use", input }], ...fields }), { headers: JSON_TYPE });
  const before = plain({ city: "Oslo" }, { detail: null, notes: [], created: 1 });
  const fields = { detail: { a: 1 }, notes: [{ b: 1 }], created: 2 };
  expect(changesBetween(request, before, plain({ town: 1 }, fields))).toEqual([]);
  expect(changesBetween(request, before, plain({}, { ...fields, created: "2" }))).toEqual([
    { kind: "field", message: "in the body, created was number, and is now string" },
  ]);
});

test.each(Object.keys(GENERATIONS))(
  "%s: each generation endpoint is sent again as its provider accepts it, and compared",
  async (name) => {
    const provider = await tapeFor();
    const { run, cassettes } = project();
    const tape = await tapeFor({ cassettes, record: name, upstream: `${provider.url}/${name}` });
    for (const [path, body] of GENERATIONS[name]) {
      const response = await post(`${tape.url}/${name}${path}`, body, {
        headers: { "anthropic-version": "2023-06-01" },
      });
      expect(response.status, await response.text()).toBe(200);
    }
    await tape.close();
    const words = ["drift", name, "--yes", "--upstream", `${provider.url}/${name}`];
    const count = GENERATIONS[name].length;
    expect((await run(words)).stdout).toContain(`: ${count} same.`);
    provider.rule({ reply: { text: "Cut short", finish: "length" } });
    expect((await run([...words, "--update"])).stdout).toContain(`: ${count} updated.`);
    expect((await run(words)).stdout).toContain(`: ${count} same.`);
  },
);

describe.skipIf(!hasCorpus)("on real traffic", () => {
  const answers = exchanges.filter(
    ({ format, tags, response }) =>
      format !== "other" && response.status === 200 && !tags.includes("in-stream-error"),
  );

  test.each(answers)("$id: silent on wording, but not on a renamed field or a dropped event", (exchange) => {
    const { request, takes } = cassetteFrom(exchange, "real");
    const { body, headers } = exchange.response;
    const kindsAfter = (edited) =>
      changesBetween(request, takes[0], takeOf(edited, { headers })).map(({ kind }) => kind);
    const reworded = body
      .replace(/(?<!\\)("(?:content|text|thinking|refusal|id)": ?")(?=\w)/g, "$1Other ")
      .replace(/(?<!\\)("(?:created(?:_at)?|\w+_tokens)": ?)\d+/g, "$17");
    expect(reworded).not.toBe(body);
    expect(kindsAfter(reworded)).toEqual([]);
    expect(kindsAfter(body.replaceAll('"model":', '"engine":'))).toContain("field");
    const frames = takes[0].frames.map(([, text]) => text);
    for (const type of new Set(body.match(/^event: (?!ping).*|^data: \[DONE\]/gm))) {
      expect(kindsAfter(frames.filter((text) => text.split(/\r?\n/)[0] !== type).join("")), type).toContain(
        "event",
      );
    }
  });
});

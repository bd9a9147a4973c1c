import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cassetteName } from "../../src/cassettes/names.js";
import { requestKey } from "../../src/cassettes/request.js";
import { Turn } from "../../src/cassettes/turn.js";
import { withoutSecrets } from "../../src/cassettes/without-secrets.js";
import { eventStream } from "../../src/framing/eventstream.js";
import { Redactor } from "../../src/redaction/redactor.js";
import { breachesOf } from "../../src/upkeep/check/contract.js";
import { exchanges, hasCorpus } from "../support/corpus.js";
import { cassetteFiles, cassetteText, readCassettes } from "../support/folders.js";
import { ask, chat, tapeFor } from "../support/http.js";
import { operationOf } from "../support/operations.js";
import { chatStream, chunk, JSON_TYPE, startUpstream } from "../support/upstream.js";
import { cassetteFrom, chatCassette, project, SECRET, takeOf } from "./support.js";

const good = (prompt, fields = {}) => chatCassette(ask(prompt, fields), takeOf(chatStream("Hi")));
const withTake = (prompt, ...take) => chatCassette(ask(prompt), takeOf(...take));
const event = (data) => `data: ${JSON.stringify(data)}\n\n`;
const calls = [{ index: 0, id: "c", type: "function", function: { name: "f", arguments: '{"a":' } }];

async function findingsIn(files, config = {}) {
  const placed = Object.entries(files).map(([name, content]) => [`cassettes/${name}.json`, content]);
  const result = await project({ ...Object.fromEntries(placed), "tokentape.config.json": config }).json([
    "check",
  ]);
  const found = result.data.findings.map(({ file, kind }) => `${/(\w+)\.json/.exec(file)[1]} ${kind}`);
  return { ...result, found };
}

test("each kind of damage is found, and no secret is printed", async () => {
  const toolChoice = (field) => ({
    choices: [{ index: 0, [field]: { tool_calls: calls }, finish_reason: "tool_calls" }],
  });
  const own = event({ model: "gpt-4.1", choices: [{ index: 0, delta: {}, finish_reason: "stop" }] });
  const leaky = good("query");
  const { found, status, stdout, stderr } = await findingsIn({
    a1: `{"version":1,"note":"${SECRET}`,
    a2: { ...good("shape"), takes: [] },
    b1: good(`Use ${SECRET}`),
    b2: withTake("deltas", chatStream(SECRET.slice(0, 9), SECRET.slice(9))),
    b3: withTake("header", "{}", { headers: { ...JSON_TYPE, "set-cookie": "id=8f3kd92jf83k" } }),
    b4: { ...leaky, request: { ...leaky.request, query: { key: "8f3kd92jf83kq" } } },
    b5: good("name", { metadata: { [SECRET]: 1 } }),
    b6: { ...good("note"), note: SECRET },
    c1: good("twice"),
    c2: good("twice"),
    d1: withTake("no end", chunk("Hi")),
    d2: withTake("order", chunk("", "stop") + chatStream("late")),
    d3: withTake("tool", event(toolChoice("delta"))),
    d4: withTake("plain tool", JSON.stringify(toolChoice("message")), { headers: JSON_TYPE }),
    d5: withTake("half", '{"choices":[', { headers: JSON_TYPE }),
    d6: withTake("no done", own),
  });
  const kinds = { a: "damaged", b: "secret", c: "duplicate", d: "contract" };
  const expected = "a1 a2 b1 b2 b3 b4 b5 b6 c2 d1 d2 d3 d4 d5 d6".split(" ");
  expect(found).toEqual(expected.map((name) => `${name} ${kinds[name[0]]}`));
  expect(status).toBe(1);
  expect(stdout + stderr).not.toMatch(/Zx9Qw|8f3kd/);
});

test("kept failures, cut takes, marks and copies in other folders are no findings", async () => {
  const { found, status } = await findingsIn({
    cut: withTake("cut", chunk("Hi"), { ending: "cut" }),
    reset: withTake("reset", chunk("Hi"), { ending: "reset" }),
    error: withTake("error", chunk("Hi") + event({ error: { message: "Overloaded" } })),
    gateway: withTake("gateway", "<html>", { status: 502, headers: JSON_TYPE }),
    marked: good("Use [REDACTED]"),
    plain: good("same"),
    streamed: good("same", { stream: true }),
    "other/plain": good("same"),
    saved: `\uFEFF${JSON.stringify(good("saved"), null, 4).replaceAll("\n", "\r\n")}`,
  });
  expect([found, status]).toEqual([[], 0]);
});

test("the config's match and redact settings apply", async () => {
  const files = { a: good("one", { user: "1" }), b: good("one", { user: "2" }), c: good("MRN-1234") };
  expect((await findingsIn(files)).found).toEqual([]);
  const config = { match: { ignore: ["user"] }, redact: ["MRN-\\d+"] };
  expect((await findingsIn(files, config)).found).toEqual(["b duplicate", "c secret"]);
});

test("what OpenAI really sends around a stream's end is no finding, and a damaged binary frame is one", async () => {
  const response = { id: "resp_1", model: "gpt-4.1", output: [] };
  const events = [
    { type: "response.created", response },
    { type: "response.output_item.added", output_index: 0, item: { type: "mcp_list_tools", id: "mcpl_1" } },
    { type: "response.mcp_list_tools.in_progress", output_index: 0, item_id: "mcpl_1" },
    { type: "response.completed", response: { ...response, status: "completed" } },
    { type: "response.rate_limits.updated", rate_limits: [] },
  ];
  const at = (path, body, take) => ({
    ...good(""),
    request: { provider: "openai", method: "POST", path, body },
    takes: [take],
  });
  const frame = eventStream.encode({ event: "delta", data: "{}" }, 0) as Buffer;
  frame[frame.length - 6] ^= 1;
  const binary = { headers: { "content-type": eventStream.contentType } };
  const { found } = await findingsIn({
    real: at("/v1/responses", { input: "hi", stream: true }, takeOf(events.map(event).join(""))),
    binary: at("/stream", {}, { ...takeOf("", binary), frames: [[1, { base64: frame.toString("base64") }]] }),
  });
  expect(found).toEqual(["binary contract"]);
});

test("--fix takes the secrets out of contents and names, and the cassettes still replay", async () => {
  const leaky = chatCassette(ask("Is hunter2x safe?"), takeOf(chatStream("No: hun", "ter2x is weak")));
  const named = chatCassette(
    ask("DB_PASSWORD=hunter2x"),
    takeOf(JSON.stringify({ note: SECRET }), { headers: { ...JSON_TYPE, "set-cookie": "id=8f3kd92jf83k" } }),
  );
  const waiting = good("wait");
  const hold = { method: "POST", path: leaky.request.path, key: requestKey(leaky.request) };
  waiting.takes[0].frames.splice(1, 0, [115, { waitFor: hold }] as never);
  const clean = JSON.stringify(JSON.parse(cassetteText(good("clean"))));
  const { json, cassettes } = project({
    [`cassettes/a/${cassetteName(leaky.request, operationOf(leaky.request))}`]: leaky,
    "cassettes/mine.json": named,
    "cassettes/waiting.json": waiting,
    "cassettes/clean.json": clean,
  });
  const { data, status } = await json(["check", "--fix"]);
  expect([status, data.findings]).toEqual([0, []]);
  expect(data.fixed.map(({ redacted }) => redacted)).toEqual([
    "1 password",
    "1 password, 1 cookie, 1 API key",
  ]);

  const read = (name) => readFileSync(join(cassettes, name), "utf8");
  const names = cassetteFiles(cassettes);
  expect(names.map((name) => name + read(name)).join()).not.toMatch(/ter2x|Zx9Qw|8f3kd/);
  expect([names.length, names.includes("mine.json"), read("clean.json")]).toEqual([4, true, clean]);
  expect(read("waiting.json")).toContain(requestKey(readCassettes(cassettes)[0].request));
  const replayed = await chat(await tapeFor({ cassettes }), leaky.request.body);
  expect(await replayed.text()).toBe(chatStream("No: hunter2x", " is weak"));
  expect((await json(["check", "--fix"])).data.fixed).toEqual([]);
});

test("a folder that does not exist is an error", async () => {
  const { status, stderr } = await project().run(["check", "--cassettes", "casettes"]);
  expect([status, stderr]).toEqual([2, "tokentape: there is no cassette folder casettes\n"]);
});

const placesIn = (cassette) =>
  withoutSecrets(new Turn("", 1, cassette, { operationOf }), Redactor.create()).places;

test("a call to a custom tool may have input that is not JSON", async () => {
  const answerWith = (call) =>
    takeOf(
      JSON.stringify({
        choices: [{ message: { tool_calls: [{ id: "c", ...call }] }, finish_reason: "tool_calls" }],
      }),
      { headers: JSON_TYPE },
    );
  const output = [{ type: "custom_tool_call", call_id: "c", name: "run", input: "print(1)" }];
  const { json } = project({
    "cassettes/chat.json": chatCassette(
      ask("a"),
      answerWith({ type: "custom", custom: { name: "run", input: "print(1)" } }),
    ),
    "cassettes/function.json": chatCassette(
      ask("b"),
      answerWith({ type: "function", function: { name: "run", arguments: "print(1)" } }),
    ),
    "cassettes/responses.json": {
      version: 2,
      request: { provider: "openai", method: "POST", path: "/v1/responses", body: { input: "c" } },
      takes: [takeOf(JSON.stringify({ status: "completed", output }), { headers: JSON_TYPE })],
    },
  });
  expect((await json(["check"])).data.findings.map(({ file }) => file)).toEqual([
    join("cassettes", "function.json"),
  ]);
});

test("--fresh finds stale takes, and with an age old ones, which pass without it", async () => {
  const daysAgo = (days, fields = {}) =>
    takeOf(chatStream("Hi"), {
      recordedAt: new Date(Date.now() - days * 86_400_000).toISOString(),
      ...fields,
    });
  const { json, run } = project({
    "cassettes/new.json": cassetteText(chatCassette(ask("a"), daysAgo(89))),
    "cassettes/old.json": cassetteText(chatCassette(ask("b"), daysAgo(91))),
    "cassettes/stale.json": cassetteText(chatCassette(ask("c"), daysAgo(1, { requestHash: "another" }))),
  });
  const found = async (...flags) => {
    const { status, data } = await json(["check", ...flags]);
    return [status, ...data.findings.map(({ kind, message }) => `${kind}: ${message}`)];
  };
  const stale = "stale: takes[0]: it answered an earlier form of this request";
  expect(await found()).toEqual([0]);
  expect(await found("--fresh")).toEqual([1, stale]);
  expect(await found("--fresh", "90d")).toEqual([1, "old: takes[0]: it was recorded 91 days ago", stale]);
  expect(await run(["check", "--fresh", "90"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("such as 90d"),
  });
});

test("a secret in a conversation is named once, and --fix takes it out of every turn", async () => {
  const messages = [`My key is ${SECRET}`, "Noted", "Go on", "Fine", "More"].map((content, index) => ({
    role: index % 2 ? "assistant" : "user",
    content,
  }));
  const bodies = [1, 3, 5].map((length) =>
    ask("", { messages: messages.slice(0, length), ...(length === 3 && { user: "DB_PASSWORD=hunter2x" }) }),
  );
  const text = cassetteText(...bodies.map((body) => chatCassette(body, takeOf(chatStream("Hi")))));
  const { json, cassettes } = project({ "cassettes/a.json": text.replace("{", `{"note": "${SECRET}",`) });
  const places = (await json(["check"])).data.findings.map(
    ({ file, message }) => `${file.slice(10)} ${message.split(" ")[5]}`,
  );
  expect(places).toEqual([
    "a.json note",
    "a.json#2 request.body.user",
    "a.json#3 request.body.messages[0].content",
  ]);
  expect((await json(["check", "--fix", "--fresh"])).data.findings).toEqual([]);
  expect(readFileSync(join(cassettes, "a.json"), "utf8")).not.toMatch(/Zx9Qw|hunter/);
  const tape = await tapeFor({ cassettes });
  for (const body of bodies) expect((await chat(tape, body)).status).toBe(200);
});

describe.skipIf(!hasCorpus)("on real traffic", () => {
  test("nothing is found in what the recorder wrote", async () => {
    let current = exchanges[0].response;
    const upstream = await startUpstream((response) =>
      response.writeHead(current.status, current.headers).end(current.body),
    );
    const { cassettes, cwd, json } = project();
    const tape = await tapeFor({ cassettes, record: "openai", upstream: upstream.url, keepFailures: true });
    for (const { request, response } of exchanges) {
      current = response;
      const body =
        request.body && (typeof request.body === "string" ? request.body : JSON.stringify(request.body));
      const headers = { ...JSON_TYPE, authorization: "Bearer test" };
      await (
        await fetch(`${tape.url}/openai${request.path}`, {
          method: request.method,
          headers,
          body: body || undefined,
        })
      ).text();
    }
    await tape.close();
    expect(readCassettes(cassettes).length).toBeGreaterThan(90);
    expect((await json(["check"])).data.findings).toEqual([]);
    writeFileSync(join(cwd, "cassettes", cassetteFiles(cassettes)[0]), "<<<<<<< HEAD\n", { flag: "a" });
    expect((await json(["check"])).data.findings).toMatchObject([{ kind: "damaged" }]);
  });

  const whole = exchanges.filter(({ format, tags, response }) => {
    const isWhole = response.status === 200 && !tags.includes("in-stream-error");
    return format !== "other" && tags.includes("stream") && isWhole;
  });

  test.each(whole)("damage planted in $id is caught", (exchange) => {
    const cassette = cassetteFrom(exchange, "real");
    const { request, takes } = cassette;
    const { frames } = takes[0];
    const breaches = (changed) => breachesOf(operationOf(request), { ...takes[0], frames: changed }).join();
    const end = frames.findLastIndex(([, text]) =>
      /"finish_reason": ?"|message_stop|response\.(?:in)?complete/.test(text),
    );
    const firstEnd =
      exchange.format === "chat" ? frames.findIndex(([, text]) => /"finish_reason": ?"/.test(text)) : end;
    expect(breaches(frames)).toBe("");
    expect(breaches(frames.slice(0, firstEnd))).toContain("no terminal event");
    if (!exchange.tags.includes("no-done"))
      expect(breaches([frames.at(-1), ...frames.slice(0, -1)])).toContain("out of order");
    const before = placesIn(cassette);
    frames.splice(1, 0, [0, `: ${SECRET}\n\n`]);
    expect(placesIn(cassette)).toEqual([...before, "takes[0].frames[1]"]);
  });
});

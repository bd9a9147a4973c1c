// The files in fixtures/foreign were recorded from a made-up server on loopback, by the real tools: VCR.py,
// go-vcr 4.0.8, cassetter, WireMock 3.13.1 and aimock 1.44.0.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import OpenAI from "openai";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.js";
import { scratchFolder, writeFile } from "../support/folders.js";
import { answerOf, ask, chat, post, tapeFor } from "../support/http.js";

const SAMPLES = fileURLToPath(new URL("../fixtures/foreign", import.meta.url));
const RECORDED = "http://127.0.0.1:8471";

/** Imports into a new project, and serves it with the config that the command wrote. */
async function imported(samples: string[], files = {}, ...flags: string[]) {
  const cwd = scratchFolder();
  for (const name of samples) cpSync(join(SAMPLES, name), join(cwd, "tests", name), { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFile(cwd, name, content);
  const run = () => runCli(["import", "tests", ...flags], { cwd });
  const serve = (config = "tokentape.config.json") =>
    tapeFor({
      cassettes: join(cwd, "cassettes"),
      ...(config && { config: join(cwd, config) }),
      strict: true,
      speed: "max",
    });
  return { ...(await run()), cwd, run, serve };
}

const postForm = (base) => fetch(`${base}/form`, { method: "POST", body: new URLSearchParams({ a: "1 2" }) });

async function expectAllFour(base) {
  expect(await (await post(`${base}/v1/chat/completions`, ask("Hi"))).text()).toMatch(
    /"Hello".*"score":-0\.0}$/,
  );
  const stream = new OpenAI({ baseURL: `${base}/v1`, apiKey: "test" }).chat.completions.stream(
    ask("Hi") as never,
  );
  expect(await stream.finalContent()).toBe("Grüße");
  expect([...new Uint8Array(await (await fetch(`${base}/bytes?n=1`)).arrayBuffer())]).toEqual([
    255, 0, 1, 254,
  ]);
  expect(await (await postForm(base)).text()).toBe("got a=1+2");
}

test.for(["vcrpy.yaml", "vcrpy-no-extension", "go-vcr.yaml", "cassetter.yaml", "cassetter.toml"])(
  "%s replays at its own loopback host, under interception",
  async (name) => {
    const { status, stdout, serve } = await imported([name], { "tests/settings.json": { other: true } });
    expect([status, stdout]).toEqual([0, expect.stringContaining("Imported 4 turns")]);
    expect(stdout).toMatch(
      name.startsWith("go") ? /Next:[\s\S]*tokentape update/ : /Next:[\s\S]*mark\.tape[\s\S]*--tape-update/,
    );
    using _interception = (await serve()).intercept();
    await expectAllFour(RECORDED);
  },
);

test("a body that is stored as a mapping matches as JSON and as a form", async () => {
  using _interception = (await (await imported(["vcrpy-mapping.yaml"])).serve()).intercept();
  expect(await answerOf(post(`${RECORDED}/v1/chat/completions`, ask("Hi")))).toBe("Hello");
  expect(await (await postForm(RECORDED)).text()).toBe("got a=1+2");
});

test("what cassetter filtered out matches any value", async () => {
  using _interception = (await (await imported(["cassetter-filtered.yaml"])).serve()).intercept();
  expect((await post(`${RECORDED}/form?api_key=other&x=1`, { user: "ann", password: "s3same" })).status).toBe(
    200,
  );
});

test("a file of gRPC calls is one failure", async () => {
  const call = "- request_sample: {raw: !!binary CgE=}\n  response_sample: {raw: !!binary CgE=}\n";
  const { status, stdout } = await imported(["cassetter-grpc.yaml"], {
    "tests/own.yaml": `interactions:\n${call.repeat(3)}`,
  });
  expect([status, stdout.match(/^failed.*/gm)]).toEqual([
    1,
    [expect.stringContaining("gRPC"), expect.stringContaining("gRPC")],
  ]);
});

test("numbers in a parsed body keep their spelling", async () => {
  const file = `interactions:
- request: {method: POST, uri: "https://api.openai.com/v1/things", parsed_body: {top_p: 1.0}}
  response: {status: {code: 200}, parsed_body: {list: [-0.0, 1.0, 1.0e-07, 1e3, 12345678901234567890]}}`;
  const tape = await (await imported([], { "tests/a.yaml": file })).serve("");
  expect(await (await post(`${tape.url}/openai/v1/things`, { top_p: 1 })).text()).toBe(
    '{"list":[-0.0,1.0,1.0e-07,"1e3",12345678901234567890]}',
  );
});

test("a redirect to another host is followed, by base URL and under interception, and a YAML config keeps its comments", async () => {
  const get = (uri, code, headers, string = "") => ({
    request: { method: "GET", uri },
    response: { status: { code }, headers, body: { string } },
  });
  const interactions = [
    get("https://docs.test/a", 301, { location: "/b" }),
    get("https://docs.test/b", 302, { location: "https://cdn.test/c?v=1" }),
    get("https://cdn.test/c?v=1", 200, { "content-type": "text/plain" }, "arrived"),
  ];
  const { cwd, serve } = await imported([], {
    "tests/a.json": { interactions },
    "tokentape.config.yaml": "# Ours.\nseed: 7\n",
  });
  expect(readFileSync(join(cwd, "tokentape.config.yaml"), "utf8")).toMatch(/^# Ours.\nseed: 7\nproviders:/);
  const tape = await serve("tokentape.config.yaml");
  expect(await (await fetch(`${tape.url}/docs/a`)).text()).toBe("arrived");
  using _interception = tape.intercept();
  const response = await fetch("https://docs.test/a");
  expect([response.url, await response.text()]).toEqual(["https://cdn.test/c?v=1", "arrived"]);
});

test("WireMock's recordings become cassettes, and its patterns rules", async () => {
  const step = (requiredScenarioState, newScenarioState, body) => ({
    scenarioName: "poll",
    requiredScenarioState,
    newScenarioState,
    request: { method: "GET", url: "/job" },
    response: { body },
  });
  const bodyPatterns = [{ matchesJsonPath: { expression: "$.messages[-1].content", contains: "joke" } }];
  const mappings = [
    step("second", undefined, "done"),
    step("Started", "second", "pending"),
    {
      request: { method: "POST", urlPathPattern: "/v\\d/chat/completions", bodyPatterns },
      response: { status: 418, jsonBody: { error: { message: "No jokes" } } },
    },
  ];
  const { status, serve } = await imported(
    ["wiremock"],
    { "tests/wiremock/mappings/written.json": { mappings } },
    "--provider",
    "openai",
  );
  expect(status).toBe(0);
  const tape = await serve();
  await expectAllFour(`${tape.url}/openai`);
  expect(await answerOf(chat(tape, ask("A joke, please")))).toBe("No jokes");
  for (const state of ["pending", "done"])
    expect(await (await fetch(`${tape.url}/openai/job`)).text()).toBe(state);
});

test("aimock's fixtures become rules, once", async () => {
  const fixtures = [
    { match: { userMessage: "flaky", sequenceIndex: 1 }, response: { content: { ok: true } } },
    {
      match: { userMessage: "flaky", sequenceIndex: 0 },
      response: { error: { message: "Slow down" }, status: 429 },
    },
    { match: { toolCallId: "call_2" }, response: { content: "Second call" } },
    { match: { userMessage: "again", turnIndex: 1 }, response: { content: "Two" } },
    { match: { userMessage: "again", turnIndex: 0 }, response: { content: "One" } },
  ];
  const { stdout, run, serve } = await imported(["aimock"], { "tests/aimock/written.json": { fixtures } });
  expect(stdout).toContain("Added 8 rules to tokentape.config.json.");
  expect((await run()).stdout).not.toContain("Added");
  const tape = await serve();
  const after = (question, ...more) =>
    answerOf(chat(tape, { model: "gpt-test", messages: [{ role: "user", content: question }, ...more] }));
  const called = (id) => [
    {
      role: "assistant",
      tool_calls: [{ id, type: "function", function: { name: "weather", arguments: "{}" } }],
    },
    { role: "tool", tool_call_id: id, content: "rain" },
  ];
  expect((await (await chat(tape, ask("Weather?"))).json()).choices[0].message.tool_calls).toMatchObject([
    { id: "call_1", function: { name: "weather", arguments: '{"city":"Oslo"}' } },
  ]);
  expect([
    await after("Hi"),
    await after("Weather?", ...called("call_1")),
    await after("Other", ...called("call_2")),
  ]).toEqual(["Grüße", "It rains", "Second call"]);
  expect([await after("flaky"), await after("flaky")]).toEqual(["Slow down", '{"ok":true}']);
  expect([
    await after("again"),
    await after("again", { role: "assistant", content: "One" }, { role: "user", content: "again" }),
  ]).toEqual(["One", "Two"]);
});

test("one update gives each request the answer that it had by its order, whatever body was recorded", async () => {
  const entry = (body, content) => ({
    request: { method: "POST", uri: "https://api.openai.com/v1/chat/completions", body },
    response: {
      status: { code: 200 },
      body: { string: JSON.stringify({ choices: [{ message: { content } }] }) },
    },
  });
  const interactions = [
    entry(null, "One"),
    entry(null, "Two"),
    entry('{"messages": [', "Three"),
    entry(JSON.stringify(ask("Long ago")), "Four"),
  ];
  const { status, cwd } = await imported([], { "tests/test_a.json": { interactions } });
  expect(status).toBe(0);
  const run = async (options, ...questions) => {
    const tape = await tapeFor({ cassettes: join(cwd, "cassettes"), strict: true, ...options });
    const scope = tape.scope({ folder: "tests/test_a" });
    const answers: string[] = [];
    for (const question of questions) answers.push(await answerOf(chat(scope, ask(question))));
    await scope.close({ passed: true });
    await tape.close().catch(() => {});
    return answers;
  };
  expect(await run({ env: { TOKENTAPE_UPDATE: "1" } }, "a")).toEqual([expect.stringContaining("wording")]);
  expect(await run({ env: { TOKENTAPE_UPDATE: "wording" } }, "a", "b", "c", "d")).toEqual([
    "One",
    "Two",
    "Three",
    "Four",
  ]);
  expect(await run({}, "d", "c", "b", "a")).toEqual(["Four", "Three", "Two", "One"]);
  expect(await run({ env: { TOKENTAPE_UPDATE: "wording" } }, "Another question")).toEqual([
    expect.stringContaining("no cassette"),
  ]);
});

test.for(["cassetter.toml", "go-vcr.yaml"])(
  "%s gives the same stream with a byte order mark and CRLF",
  async (name) => {
    const saved = `\uFEFF${readFileSync(join(SAMPLES, name), "utf8").replaceAll("\n", "\r\n")}`;
    using _interception = (await (await imported([], { [`tests/${name}`]: saved })).serve()).intercept();
    const stream = await (await post(`${RECORDED}/v1/chat/completions`, ask("Hi", { stream: true }))).text();
    expect(stream).toMatch(/^[^\r]*data: \[DONE\]\n\n$/);
  },
);

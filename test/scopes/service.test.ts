import { describe, expect, test } from "vitest";
import { connectTape } from "../../src/index.js";
import { cassetteFiles, scratchFolder } from "../support/folders.js";
import { answerOf, ask, chat, post, readerOf, tapeFor } from "../support/http.js";
import { answering } from "../support/recording.js";
import { anthropicFor, openaiFor, said } from "../support/targets.js";
import { startUpstream } from "../support/upstream.js";
import { failureOf, INTERFACES } from "./interfaces.js";

async function statuses(tape, ...bodies) {
  const seen = [];
  for (const body of bodies) seen.push((await chat(tape, body)).status);
  return seen;
}

const HI = ask("Hi");

describe.each(INTERFACES)("through $name", ({ open }) => {
  test("faults queue, one request each, and nth singles one out", async () => {
    const { tape } = await open();
    await tape.fail({ type: "status", status: 500 }, { nth: 4 });
    await tape.fail({ type: "status", status: 429 });
    await tape.fail({ type: "status", status: 503 });
    await tape.fail({ type: "status", status: 502 }, /other/i);
    expect(await statuses(tape, HI, HI, HI, HI, HI, ask("Other"))).toEqual([429, 503, 200, 500, 200, 502]);
    await tape.verify();
  });

  test("a fault that needs a stream waits for one", async () => {
    const { tape } = await open();
    await tape.fail("drop");
    expect(await statuses(tape, HI)).toEqual([200]);
    expect(await failureOf(() => tape.verify())).toBe('No request met the fault [{"type":"drop"}].');
    await (await chat(tape, ask("Hi", { stream: true }))).text();
    expect((await tape.requests).map(({ faults }) => faults)).toEqual([[], [{ type: "drop" }]]);
  });

  test("a miss in a scope below fails the verdict, open or closed, and until a reset", async () => {
    const { tape } = await open({ strict: true });
    const child = await tape.scope();
    await chat(child, HI);
    expect(await failureOf(() => tape.verify())).toContain("no cassette or rule");
    await child.close();
    expect(await failureOf(() => child.verify())).toContain("no cassette or rule");
    expect((await failureOf(() => tape.verify())).match(/no cassette or rule/g)).toHaveLength(1);
    await tape.reset();
    await tape.verify();
  });

  test("a scope can opt out of recording, for those below it too", async () => {
    const upstream = await startUpstream(answering("live"));
    const cassettes = scratchFolder();
    const { tape } = await open({ cassettes, record: "openai", upstream: upstream.url, strict: false });
    const offline = await (await tape.scope({ record: false })).scope();
    expect((await chat(offline, HI)).headers.get("x-tokentape-source")).toBe("generated");
    expect([upstream.requests, cassetteFiles(cassettes)]).toEqual([[], []]);
    expect(await answerOf(chat(tape, HI))).toBe("live");
  });

  test("a test can wait for a request, and for its end", async () => {
    const { tape } = await open();
    await tape.fail({ type: "stall", after: 2 });
    const arriving = tape.nextRequest();
    const reader = readerOf(await chat(tape, ask("Hi", { stream: true })));
    const request = await arriving;
    expect(request.outcome).toBe("streaming");
    await reader.until("content");
    await reader.cancel();
    expect(await request.ended).toMatchObject({ outcome: "aborted", faults: [{ type: "stall" }] });
  });

  test("base URLs and variables lead to the scope", async () => {
    const { tape, server } = await open();
    expect(tape.url).toBe(`${server.url}/s/${tape.name}`);
    expect(tape.baseURL("leiolai", "messages")).toBe(`${tape.url}/leiolai`);
    expect(tape.env).toMatchObject({ TOKENTAPE_URL: tape.url, AVEY_BASE_URL: tape.baseURL("avey") });
    expect(() => tape.baseURL("nobody")).toThrow('unknown provider "nobody"');
    expect(() => tape.baseURL("avey", "messages")).toThrow("avey has no messages endpoint");
  });

  test("a logged request reads the same in every format", async () => {
    const { tape } = await open();
    await tape.reply({ text: "Cold.", toolCalls: [{ id: "next", name: "pack", arguments: { coat: true } }] });
    const [model, system, name, parameters] = ["test", "Be brief.", "forecast", { type: "object" }];
    const openai = openaiFor(tape, "openai");
    await openai.chat.completions.create({
      model,
      tools: [{ type: "function", function: { name, parameters } }],
      messages: [
        { role: "system", content: system },
        ...said("Oslo?"),
        {
          role: "assistant",
          tool_calls: [{ id: "a", type: "function", function: { name, arguments: "{}" } }],
        },
        { role: "tool", tool_call_id: "a", content: "Sleet" },
      ],
    });
    await openai.responses.create({
      model,
      instructions: system,
      tools: [{ type: "function", name, parameters, strict: false }],
      input: [
        ...said("Oslo?"),
        { type: "function_call", call_id: "a", name, arguments: "{}" },
        { type: "function_call_output", call_id: "a", output: "Sleet" },
      ],
    });
    const messages = [
      ...said("Oslo?"),
      { role: "assistant", content: [{ type: "tool_use", id: "a", name, input: {} }] },
      ...said([{ type: "tool_result", tool_use_id: "a", content: "Sleet" }]),
    ];
    const tools = [{ name, input_schema: parameters }];
    await anthropicFor(tape, "anthropic")
      .messages.stream({ model, max_tokens: 99, system, tools, messages })
      .done();
    const expected = {
      prompt: "Oslo?",
      system,
      tools: [name],
      toolResults: [{ name, text: "Sleet" }],
      answer: {
        text: "Cold.",
        toolCalls: [{ id: "next", name: "pack", arguments: '{"coat":true}' }],
        finish: "tool_calls",
      },
    };
    expect(await tape.requests).toMatchObject([expected, expected, expected]);
  });

  test("conditions take headers, body paths and regular expressions", async () => {
    const { tape } = await open();
    await tape.reply({ headers: { "X-Tenant": "acme" } }, "header");
    await tape.reply({ body: { "metadata.run": "7", temperature: 0 } }, "body");
    await tape.reply({ body: { "messages[-1].content": { regex: "^LAST", flags: "i" } } }, "last");
    await tape.reply({ body: { "messages.*.name": /^ann/ } }, "any");
    await tape.reply({ regex: "order \\d+" }, "regex");
    await tape.reply("otherwise");
    const answers = await Promise.all([
      answerOf(chat(tape, HI, { headers: { "x-tenant": "acme" } })),
      answerOf(chat(tape, HI, { headers: { "x-tenant": "acme-2" } })),
      answerOf(chat(tape, ask("Hi", { store: true, metadata: { run: "7" }, temperature: 0 }))),
      answerOf(chat(tape, ask("Hi", { store: true, metadata: { run: "7" } }))),
      answerOf(chat(tape, ask("last words"))),
      answerOf(chat(tape, { ...HI, messages: [{ role: "user", name: "annex", content: "Hi" }] })),
      answerOf(chat(tape, ask("My order 12"))),
    ]);
    expect(answers).toEqual(["header", "otherwise", "body", "otherwise", "last", "any", "regex"]);
  });

  test("an HTTP reply answers any path, and faults strike it by event", async () => {
    const { tape } = await open();
    const flagged = { results: [{ flagged: true }] };
    await tape.reply({ path: "/moderations" }, { http: { body: flagged, headers: { "X-Own": "1" } } });
    const events = {
      headers: { "content-type": "application/x-ndjson" },
      body: '{"n":1}\n{"n":2}\n{"n":3}\n',
    };
    await tape.reply({ method: "get", path: "/events" }, { http: events });
    const { data, response } = await openaiFor(tape, "openai")
      .moderations.create({ input: "x" })
      .withResponse();
    expect([data, response.headers.get("x-own")]).toEqual([flagged, "1"]);
    await tape.fail({ type: "truncate", after: 2 });
    expect(await (await fetch(`${tape.url}/openai/v1/events`)).text()).toBe('{"n":1}\n{"n":2}\n');
    expect((await post(`${tape.url}/openai/v1/events`, {})).status).toBe(404);
  });

  test.each([
    [{ when: { path: "/embeddings" }, reply: "x" }, "when.path: /embeddings generates no text"],
    [{ when: { path: /moderations$/ }, script: ["x"] }, "generates no text"],
    [{ when: { provider: "openai", path: "/v1/embeddings" }, reply: "x" }, "{ http:"],
    [{ when: { method: "GET" }, reply: "x" }, "a GET request generates no text"],
    [{ when: { provider: "avey", format: "messages" }, reply: "x" }, "avey has no messages endpoint"],
    [{ when: { prompt: { regex: "(" } } }, "when.prompt.regex: Invalid regular expression"],
    [{ when: { body: { a: { regex: "(" } } } }, "when.body.a"],
    [{ reply: { http: { status: 99 } } }, "reply.http.status"],
    [{ reply: { http: { headers: { a: "b\r\nc: d" } } } }, "not a valid header value"],
    [{ script: [] }, "script"],
    [{ script: ["a", { txet: "b" }] }, "script[1].txet: unknown key"],
    [{ script: ["a"], times: 2 }, "cannot go with reply or times"],
  ])("%j is refused where it is given", async (rule, message) => {
    const { tape } = await open();
    expect(await failureOf(() => tape.rule(rule))).toContain(message);
  });
});

test("a rule in config that cannot apply stops the server from starting", async () => {
  const rules = [{ reply: "fine" }, { when: { path: "/v1/embeddings" }, reply: "x" }];
  await expect(tapeFor({ rules })).rejects.toThrow("rules[1]: when.path");
});

test("a function's changes to the request reach nothing else", async () => {
  const tape = (await tapeFor()).reply(({ body }) => body.messages.pop().content);
  expect([await answerOf(chat(tape, HI)), await answerOf(chat(tape.scope(), HI))]).toEqual(["Hi", "Hi"]);
  expect(tape.requests[0].request.body).toEqual(HI);
});

test("a function answers a path that generates nothing only if its rule names that path", async () => {
  const tape = (await tapeFor()).reply({ path: "/embeddings" }, ({ body }) => ({
    http: { body: body.input },
  }));
  tape.reply(() => "text");
  expect(await (await post(`${tape.url}/openai/v1/embeddings`, { input: "la" })).text()).toBe("la");
  expect((await openaiFor(tape, "openai").models.list()).data.length).toBeGreaterThan(0);
});

test("a reset ends an open continuous session", async () => {
  const tape = await tapeFor();
  const sessions = `${tape.url}/v1/continuous/sessions`;
  const reader = readerOf(await post(sessions, { model: "leiolai-1", input: "Go", mode: "private" }));
  const [, id] = /"id":"(\w+)"/.exec(await reader.until("output.delta"));
  tape.reset();
  expect(await reader.until()).toContain("session.stopped");
  expect((await post(`${sessions}/${id}/context`, { input: "More" })).status).toBe(404);
});

test("a fault queued on the server with reach any strikes one request of any scope", async () => {
  const tape = await tapeFor();
  const scope = tape.scope();
  await post(`${tape.url}/_tokentape/faults`, { fault: "status", reach: "any" });
  const { queued } = await (await fetch(`${scope.url}/_tokentape/faults`)).json();
  expect(queued).toMatchObject([{ faults: [{ type: "status" }] }]);
  expect([...(await statuses(scope, HI)), ...(await statuses(tape, HI))]).toEqual([500, 200]);
});

test("connectTape says what is wrong with a function, or with the URL", async () => {
  const tape = await connectTape((await tapeFor()).url);
  await expect(tape.reply(() => "x")).rejects.toThrow("a function cannot be sent to another process");
  const other = await startUpstream((response) => response.end("hello"));
  await expect(connectTape(other.url)).rejects.toThrow("is not a tokentape server");
  other.close();
  await expect(connectTape(other.url)).rejects.toThrow(`cannot reach tokentape at ${other.url}`);
});

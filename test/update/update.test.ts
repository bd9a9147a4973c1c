import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText } from "ai";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { Random } from "../../src/support/random.js";
import { folderWith } from "../replay/support.js";
import { cassetteOf, cassetteText, readCassettes, writeFile } from "../support/folders.js";
import { answerOf, chat, post, tapeFor } from "../support/http.js";
import { body, project, say, snapshot, tool } from "./support.js";

const MISS = /^tokentape has no cassette/;
const asks = (...request: Parameters<typeof body>) => ({ a: (scope) => say(scope, ...request) });
const changedLines = (before, after) =>
  Object.keys({ ...before, ...after }).flatMap((name) => {
    const old = new Set(before[name]?.split("\n"));
    return after[name].split("\n").filter((line) => !old.has(line));
  });

describe("an update keeps the answer", () => {
  test.each([
    ["Be short.", {}, "The system prompt changed"],
    ["Quite another prompt, written anew.", {}, "The system prompt changed"],
    ["Be brief.", { tools: [tool("refund")] }, "The tool `refund` was added"],
    ["Be brief.", { temperature: 0.2 }, "The setting `temperature` was added"],
    ["Be brief.", { model: "gpt-4.1" }, "The model changed"],
  ])("over %s %j", async (system, fields, title) => {
    const app = project();
    const { a: recorded } = await app.record(asks("Be brief.", "Hi"));
    const names = Object.keys(app.files());
    const changed = asks(system, "Hi", fields);
    expect((await app.replay(changed)).summary).toContain("with no key, run it with TOKENTAPE_UPDATE=1");

    expect(await app.update(changed)).toMatchObject({ a: recorded, summary: expect.stringContaining(title) });
    expect(Object.keys(app.files())).toEqual(names);
    expect(await app.replay(changed)).toMatchObject({ a: recorded, summary: "" });
    expect((await app.replay(asks("Be brief.", "Hi"))).a).toMatch(MISS);
  });

  test("which is stale until it is recorded, or the change is undone", async () => {
    const app = project();
    await app.record(asks("Be brief.", "Hi"));
    const original = app.files();
    await app.update(asks("Be short.", "Hi"));
    await app.update(asks("Be brief.", "Hi"));
    expect(app.files()).toEqual(original);
    await app.update(asks("Be short.", "Hi"));
    expect((await app.record(asks("Be short.", "Hi"))).a).toBe("Be short. | Hi");
  });

  test("with every take in order, also through a retry", async () => {
    let count = 0;
    const app = project(() => `take ${++count}`);
    const twice = (system) => ({
      a: async (scope) => [await say(scope, system, "Hi"), await say(scope, system, "Hi")],
    });
    await app.record(twice("Be brief."));
    const struck = {
      a: async (scope) =>
        [
          await say(scope.fail({ type: "status", status: 500 }), "Be short.", "Hi"),
          await twice("Be short.").a(scope),
        ][1],
    };
    expect((await app.update(struck)).a).toEqual(["take 1", "take 2"]);
    expect((await app.replay(twice("Be short."))).a).toEqual(["take 1", "take 2"]);
  });

  test("and changes no line for what never counted, nor stores a secret", async () => {
    const app = project(() => "Done in /rec/shop/src");
    const match = { mask: ["uuid"], ignore: ["seed"] };
    const key = `sk-proj-${"a1B2c3D4".repeat(6)}`;
    const suite = (folder, rule) =>
      asks(
        `Working directory: ${folder}\nRun ${crypto.randomUUID()}\n${rule}`,
        `Job ${crypto.randomUUID()}`,
        { seed: Math.floor(Math.random() * 1e9) },
      );
    await app.record(suite("/rec/shop", "Be brief."), "openai", { match });
    const before = app.files();
    expect((await app.update(suite("/ci/work", `Use ${key}`), "1", { match })).a).toBe(
      "Done in /ci/work/src",
    );
    expect(changedLines(before, app.files())).toEqual([expect.stringMatching(/Use \[REDACTED/)]);
    expect((await app.replay(suite("/else/where", `Use ${key}`), { match })).a).toBe(
      "Done in /else/where/src",
    );
  });

  test("of a cassette in an older format, and for a test that only sweeps", async () => {
    const cassettes = folderWith({ "a/old.json": cassetteOf(body("Be brief.", "Hi"), "Hello") });
    const tape = await tapeFor({
      cassettes,
      env: { TOKENTAPE_UPDATE: "1", TOKENTAPE_RUN_FILE: `${cassettes}/run` },
    });
    const scope = tape.scope({ folder: "a" });
    await scope.sweep((run) => say(run, "Be short.", "Hi"), { faults: ["reset"] });
    await scope.close({ passed: true });
    expect(readCassettes(cassettes).map(({ request }) => request.body)).toEqual([body("Be short.", "Hi")]);
  });
});

describe("across formats and providers, with a tool and a real SDK", () => {
  const MODELS = {
    gemini: (scope) =>
      createGoogleGenerativeAI({ baseURL: `${scope.baseURL("gemini")}/v1beta`, apiKey: "test" })(
        "gemini-2.5-flash",
      ),
    bedrock: (scope) =>
      createAmazonBedrock({ baseURL: scope.baseURL("bedrock"), apiKey: "test", region: "us-east-1" })(
        "amazon.nova-lite-v1:0",
      ),
    chat: (scope) => createOpenAI({ baseURL: scope.baseURL("openai"), apiKey: "test" }).chat("gpt-4o"),
    responses: (scope) =>
      createOpenAI({ baseURL: scope.baseURL("openai"), apiKey: "test" }).responses("gpt-4o"),
    groq: (scope) =>
      createOpenAI({ baseURL: scope.baseURL("groq"), apiKey: "test" }).chat("llama-3.3-70b-versatile"),
    anthropic: (scope) =>
      createAnthropic({ baseURL: `${scope.baseURL("anthropic")}/v1`, apiKey: "test" })("claude-sonnet-4-5"),
  };
  const suiteOf = (name) => ({
    async a(scope) {
      const [model, streams] = name.split(" ");
      const result = await (streams ? streamText : generateText)({
        model: MODELS[model](scope),
        system: "Be brief.",
        prompt: "How warm is Oslo?",
        tools: {
          weather: {
            inputSchema: z.object({ city: z.string() }),
            execute: async ({ city }) => `${city}: 4 C`,
          },
        },
        stopWhen: stepCountIs(3),
        maxRetries: 0,
      });
      return [await result.text, (await result.steps)[0].toolResults[0].output];
    },
  });

  test.each([
    ["chat", "responses"],
    ["chat streamed", "gemini streamed"],
    ["gemini streamed", "anthropic"],
    ["gemini", "chat streamed"],
    ["gemini", "gemini streamed"],
    ["anthropic", "bedrock streamed"],
    ["bedrock streamed", "responses"],
    ["bedrock streamed", "bedrock"],
    ["chat streamed", "anthropic streamed"],
    ["chat", "anthropic streamed"],
    ["anthropic streamed", "chat"],
    ["responses streamed", "anthropic"],
    ["responses", "chat streamed"],
    ["chat streamed", "groq streamed"],
    ["chat", "chat streamed"],
    ["anthropic streamed", "anthropic"],
  ])("%s to %s", async (from, to) => {
    const app = project(({ body: sent }) =>
      JSON.stringify(sent).includes("4 C")
        ? "It is 4 C."
        : { toolCalls: [{ name: "weather", arguments: { city: "Oslo" } }] },
    );
    const expected = ["It is 4 C.", "Oslo: 4 C"];
    expect(
      (await app.record(suiteOf(from), /anthropic|gemini|bedrock/.exec(from)?.[0] ?? "openai")).a,
    ).toEqual(expected);
    expect((await app.update(suiteOf(to))).a).toEqual(expected);
    expect(await app.replay(suiteOf(to))).toMatchObject({ a: expected, summary: "" });
    expect([Object.keys(app.files()).length, readCassettes(app.cassettes).length]).toEqual([1, 2]);
  });
});

test("an update follows a conversation into Responses that names its history, and back", async () => {
  const app = project(({ body: { messages } }) => `Answer ${messages.length}`);
  const clientOf = (scope) => new OpenAI({ baseURL: scope.baseURL("openai"), apiKey: "test", maxRetries: 0 });
  const viaChat = async (scope) => {
    const messages: OpenAI.ChatCompletionMessageParam[] = [{ role: "system", content: "S" }];
    for (const content of ["Hi", "More"]) {
      messages.push({ role: "user", content });
      messages.push(
        (await clientOf(scope).chat.completions.create({ model: "gpt-4o", messages })).choices[0].message,
      );
    }
    return messages.at(-1).content;
  };
  const viaResponses = (instructions) => async (scope) => {
    const { responses } = clientOf(scope);
    const { id } = await responses.create({ model: "gpt-4o", instructions, input: "Hi" });
    return (
      await responses.create({ model: "gpt-4o", instructions, input: "More", previous_response_id: id })
    ).output_text;
  };
  await app.record({ a: viaChat });
  for (const a of [viaResponses("S"), viaResponses("T"), viaChat])
    expect([(await app.update({ a })).a, (await app.replay({ a })).a]).toEqual(["Answer 4", "Answer 4"]);
});

describe("new wording", () => {
  test("is carried only when asked, and each change is shown", async () => {
    const app = project();
    const suite = (one, other) => ({
      a: asks("S", `Capital of ${one}?`).a,
      b: asks("S", `Rivers of ${other}?`).a,
    });
    const { a, b } = await app.record(suite("France", "Spain"));
    const before = app.files();
    const refused = await app.update(suite("Peru", "Chad"));
    expect(refused).toMatchObject({
      a: expect.stringMatching(MISS),
      summary: expect.stringContaining("TOKENTAPE_UPDATE=wording"),
    });
    expect(app.files()).toEqual(before);

    const { summary, ...answers } = await app.update(suite("Peru", "Chad"), "wording");
    expect(answers).toMatchObject({ a, b });
    expect(summary).toMatch(
      /- Capital of France\?\n +\+ Capital of Peru\?.*- Rivers of Spain\?\n +\+ Rivers of Chad\?/s,
    );
    expect(Object.keys(app.files())).toEqual(Object.keys(before));
    expect(await app.replay(suite("Peru", "Chad"))).toMatchObject({ a, b });
  });

  test("may be a long template around the question, or a tool's result, but no other question", async () => {
    const app = project(() => "Paris");
    const withResult = (result) => (scope) => {
      const call = {
        role: "assistant",
        tool_calls: [{ id: "c", type: "function", function: { name: "f", arguments: "{}" } }],
      };
      const messages = [
        { role: "user", content: "Go" },
        call,
        { role: "tool", tool_call_id: "c", content: result },
      ];
      return answerOf(chat(scope, { model: "gpt-4o", messages }));
    };
    await app.record({
      a: asks("S", "Capital of France?").a,
      b: asks("S", "Capital of Spain?").a,
      c: withResult("4 C"),
    });
    const template = `${"Think with care before you answer. ".repeat(30)}Capital of France?`;
    const suite = {
      a: asks("S", template).a,
      b: asks("S", "Write me a poem").a,
      c: withResult('{"degrees":"four"}'),
    };
    expect(await app.update(suite, "wording")).toMatchObject({
      a: "Paris",
      b: expect.stringMatching(MISS),
      c: "Paris",
    });
  });
});

describe("a changed system prompt hides no other change", () => {
  const PARTS = {
    "chat/completions": [
      (value) => ({ type: "image_url", image_url: { url: `https://example.test/${value}.png` } }),
      (value) => ({ type: "file", file: { file_id: `file-${value}` } }),
      (value) => ({ type: "file", file: { filename: "a.txt", file_data: `data:text/plain,about ${value}` } }),
      (value) => ({ type: "new_kind", about: value }),
    ],
    messages: [
      (value) => ({
        type: "document",
        source: { type: "text", media_type: "text/plain", data: `About ${value}` },
      }),
      (value) => ({
        type: "search_result",
        source: "a",
        title: "b",
        content: [{ type: "text", text: `About ${value}` }],
      }),
    ],
  };
  const cases = Object.entries(PARTS).flatMap(([path, parts]) =>
    parts.flatMap((part) => ["S", ""].map((system) => ({ path, part, system }))),
  );

  test.each(cases)("$path, after $system: %#", async ({ path, part, system: old }) => {
    const requestOf = (system, value) => {
      const messages = [{ role: "user", content: [part(value), { type: "text", text: "Sum it up" }] }];
      const setup =
        path === "messages"
          ? { system: system || undefined, messages }
          : { messages: [...(system ? [{ role: "system", content: system }] : []), ...messages] };
      return { model: "m", ...setup };
    };
    const recorded = cassetteOf(requestOf(old, "France"), "Paris");
    const provider = path === "messages" ? "anthropic" : "openai";
    Object.assign(recorded.request, { provider, path: `/v1/${path}` });
    const cassettes = folderWith({ "a.json": recorded });
    const tape = await tapeFor({
      cassettes,
      env: { TOKENTAPE_UPDATE: "1", TOKENTAPE_RUN_FILE: `${cassettes}/run` },
    });
    const statusOf = async (value) =>
      (await post(`${tape.scope().url}/${provider}/v1/${path}`, requestOf("T", value))).status;
    expect([await statusOf("Peru"), await statusOf("France")]).toEqual([404, 200]);
  });
});

test("an ignored system prompt hides no new question, and a later instruction is setup", async () => {
  const app = project(() => "Paris");
  const match = { ignore: ["system"] };
  await app.record(asks("S", "Capital of France?"));
  expect((await app.update(asks("T", "Capital of Peru?"), "1", { match })).a).toContain(
    "the user's words changed",
  );
  expect((await app.update(asks("T", "Capital of France?", { seed: 1 }), "1", { match })).a).toBe("Paris");

  const reminded = (content, name) => ({
    b: (scope) =>
      answerOf(
        chat(scope, {
          model: "gpt-4o",
          messages: [
            { role: "user", name, content: "Hi" },
            { role: "system", content },
          ],
        }),
      ),
  });
  await app.record(reminded("Be brief.", "ann"));
  expect((await app.update(reminded("Be short.", "bob"))).b).toMatch(MISS);
  expect((await app.update(reminded("Be short.", "ann"))).b).toBe("Paris");
});

test("an imported take is paired by order only with its wording reviewed, and only once", async () => {
  const imported = (question) => {
    const cassette = cassetteOf(body("S", question), "Paris");
    return cassetteText({ ...cassette, takes: cassette.takes.map((take) => ({ ...take, imported: true })) });
  };
  const app = project();
  writeFile(app.cassettes, "a/one.json", imported("Capital of France?"));
  writeFile(app.cassettes, "b/one.json", imported("As it was years ago"));
  const suite = (country) => ({
    a: asks("S", `Capital of ${country}?`).a,
    b: asks("S", `Chief city of ${country}?`).a,
  });
  const missed = { a: expect.stringMatching(MISS), b: expect.stringMatching(MISS) };
  expect(await app.update(suite("Peru"))).toMatchObject(missed);
  expect(await app.update(suite("France"), "wording")).toMatchObject({
    a: "Paris",
    b: "Paris",
    summary: expect.stringContaining("- As it was years ago\n    + Chief city of France?"),
  });
  expect(readCassettes(app.cassettes).map(({ takes }) => takes.length)).toEqual([1, 1]);
  expect((await app.update({ b: asks("S", "Something else").a }, "wording")).b).toMatch(MISS);
});

describe("an update refuses, with the reason,", () => {
  const schema = (properties) => ({
    response_format: {
      type: "json_schema",
      json_schema: { name: "s", schema: tool("s", properties).function.parameters },
    },
  });
  const call = { toolCalls: [{ name: "a", arguments: { n: 1 } }] };
  const number = { n: { type: "number" } };

  test.each([
    [
      call,
      { tools: [tool("a", number), tool("b")] },
      { tools: [tool("b")] },
      "calls the tool `a`, which is gone",
    ],
    [
      call,
      { tools: [tool("a", number)] },
      { tools: [tool("a", { n: { type: "string" } })] },
      "break its new schema",
    ],
    [
      call,
      { tools: [tool("a", number)] },
      { tools: [tool("a", number)], tool_choice: "none" },
      "now forbids",
    ],
    ["Hi", { tools: [tool("a")] }, { tools: [tool("a")], tool_choice: "required" }, "calls no tool"],
    ['{"n":1}', schema(number), schema({ m: { type: "number" } }), "JSON that breaks the new schema"],
    ["Hello", {}, schema(number), "is not JSON"],
    ["One. Two.", {}, { stop: ["Two"] }, "new stop sequence"],
    ["word ".repeat(50), {}, { max_tokens: 5 }, "longer than the new limit"],
    ["Hi", {}, { n: 2 }, "asks for 2 choices"],
    ["Hi", {}, { temperature: 9 }, "the provider would refuse"],
    [{ http: { status: 400, body: { error: { message: "No" } } } }, {}, { model: "gpt-4.1" }, "is an error"],
  ])("an answer that cannot be right: %#", async (reply, before, after, reason) => {
    const app = project(reply);
    await app.record(asks("S", "Hi", before));
    const files = app.files();
    for (const { a, summary } of [
      await app.replay(asks("S", "Hi", after)),
      await app.update(asks("S", "Hi", after)),
    ]) {
      expect([a, summary]).toEqual([expect.stringContaining(reason), expect.stringContaining(reason)]);
      expect(summary).not.toContain("TOKENTAPE_UPDATE");
    }
    expect(app.files()).toEqual(files);
  });

  test("a vector of another model, though new words may keep theirs", async () => {
    const app = project();
    const embeds = (model, input) => ({
      a: async (scope) =>
        (await post(`${scope.baseURL("openai")}/embeddings`, { model, input, dimensions: 4 })).text(),
    });
    const { a } = await app.record(embeds("text-embedding-3-small", "red tent"));
    expect((await app.update(embeds("text-embedding-3-large", "red tent"), "wording")).a).toContain(
      "depends on the model",
    );
    expect((await app.update(embeds("text-embedding-3-small", "query: red tent"))).a).toContain(
      "no cassette",
    );
    expect((await app.update(embeds("text-embedding-3-small", "query: red tent"), "wording")).a).toBe(a);
  });

  const agents = (...systems) => ({
    a: (scope) => Promise.all(systems.map((system) => say(scope, system, "Go"))),
  });

  test("two equally near recordings", async () => {
    const app = project();
    await app.record(agents("You are a poet.", "You are a critic."));
    const { a } = await app.update(agents("You are a bard.", "You are a judge."));
    expect(a).toEqual(Array(2).fill(expect.stringContaining("are equally near, and answer differently")));
  });

  test.each([[["You are a poet.", "You are a judge."]], [["You are a judge.", "You are a poet."]]])(
    "a new sub-agent the answer of one that is still there: %j",
    async (systems) => {
      const app = project();
      await app.record(agents("You are a poet."));
      const files = app.files();
      const inTurn = async (scope) => {
        for (const system of systems) await say(scope, system, "Go");
        expect(() => scope.verify()).toThrow(/has answered another request|is still sent too/);
      };
      expect((await app.update({ a: inTurn })).a).toBeUndefined();
      expect(app.files()).toEqual(files);
    },
  );
});

describe("an update writes", () => {
  test("only for a test that passes, and only its own files", async () => {
    const app = project();
    const suite = (system) => ({ a: asks(system, "Hi").a, b: asks(system, "Hi").a, c: asks(system, "Hi").a });
    await app.record(suite("Be brief."));
    const before = app.files();
    const failing = (scope) => say(scope, "Be short.", "Hi").then(() => Promise.reject(new Error("wrong")));
    const { summary } = await app.update({ a: suite("Be short.").a, b: failing });
    expect(summary).toContain("nothing was written in 1 test (b)");
    expect(Object.entries(app.files()).map(([name, text]) => text === before[name])).toEqual([
      false,
      true,
      true,
    ]);
  });

  test("nothing where nobody says that the test passed", async () => {
    const cassettes = folderWith({ "old.json": cassetteOf(body("Be brief.", "Hi"), "Hello") });
    const before = snapshot(cassettes);
    for (const passed of [undefined, false]) {
      const tape = await tapeFor({
        cassettes,
        env: { TOKENTAPE_UPDATE: "1", TOKENTAPE_RUN_FILE: `${cassettes}/run` },
      });
      expect(await say(tape, "Be short.", "Hi")).toBe("Hello");
      await tape.close({ passed });
    }
    expect(snapshot(cassettes)).toEqual(before);
  });

  test("each test its own answer, where two ask the same", async () => {
    let count = 0;
    const app = project(() => `answer ${++count}`);
    const suite = (system) => ({ a: asks(system, "Hi").a, b: asks(system, "Hi").a });
    await app.record(suite("Be brief."));
    expect(await app.update(suite("Be short."))).toMatchObject({ a: "answer 1", b: "answer 2" });
  });

  test.each([[["Be short.", "Be brief."]], [["Be brief.", "Be short."]]])(
    "beside a turn that another test of the same folder needs: %j",
    async (systems) => {
      const app = project(() => "Hello");
      await app.record(asks("Be brief.", "Hi"));
      const tape = await tapeFor({
        cassettes: app.cassettes,
        env: { TOKENTAPE_UPDATE: "1", TOKENTAPE_RUN_FILE: `${app.cassettes}/run` },
      });
      for (const system of systems) {
        const scope = tape.scope({ folder: "a" });
        await say(scope, system, "Hi");
        await scope.close({ passed: true });
      }
      for (const system of systems) expect((await app.replay(asks(system, "Hi"))).a).toBe("Hello");
    },
  );

  test("a test that owns its folder none of the takes that it no longer plays", async () => {
    const app = project();
    await app.record({
      a: async (scope) => [
        await say(scope, "S", "Hi"),
        await say(scope, "S", "Hi"),
        await say(scope, "S", "Bye"),
      ],
    });
    const env = { TOKENTAPE_UPDATE: "1", TOKENTAPE_RUN_FILE: `${app.cassettes}/run` };
    const scope = (await tapeFor({ cassettes: app.cassettes, env })).scope("a");
    await say(scope, "T", "Hi");
    await scope.close({ passed: true });
    expect(readCassettes(app.cassettes).map(({ request, takes }) => [request.body, takes.length])).toEqual([
      [body("T", "Hi"), 1],
    ]);
  });

  test("a copy of a cassette that all tests share", async () => {
    const app = project(() => "Hello");
    await app.record({ "": asks("Be brief.", "Hi").a });
    const before = app.files();
    await app.update(asks("Be short.", "Hi"));
    expect(app.files()).toMatchObject(before);
    expect(await app.replay({ ...asks("Be short.", "Hi"), b: asks("Be brief.", "Hi").a })).toMatchObject({
      a: "Hello",
      b: "Hello",
    });
  });

  test.each(["You help. Be brief.", "You help. Be short."])(
    "a renamed test its own copy, under %s",
    async (system) => {
      const app = project();
      const { a } = await app.record(asks("You help. Be brief.", "Hi"));
      const before = app.files();
      expect(await app.update({ b: asks(system, "Hi").a })).toMatchObject({
        b: a,
        summary: expect.stringContaining("from a, in 1 test (b)"),
      });
      expect(app.files()).toMatchObject(before);
      expect(Object.keys(app.files()).map((name) => name[0])).toEqual(["a", "b"]);
    },
  );

  test("renamed tests their own answers, though all begin with the same request", async () => {
    const app = project(({ body: { messages } }) => messages[1].content);
    const suite = (system, ...names) =>
      Object.fromEntries(
        names.map((name, index) => [
          name,
          (scope) => say(scope, system, "Hi").then(() => say(scope, system, `Question ${index}`)),
        ]),
      );
    await app.record(suite("You help. Be brief.", "a", "b"));
    await app.update(suite("You help. Be short.", "c", "d"));
    expect(await app.replay(suite("You help. Be short.", "c", "d"))).toMatchObject({
      c: "Question 0",
      d: "Question 1",
    });
  });

  test.each(["ab", "ba"])(
    "no new test the answer of one that it resembles, in the order %s",
    async (order) => {
      const app = project();
      const tests = { a: asks("Answer in French.", "Hi").a, b: asks("Answer in German.", "Hi").a };
      await app.record({ a: tests.a });
      const before = app.files();
      const { b, failure } = await app.update(
        Object.fromEntries([...order].map((name) => [name, tests[name]])),
      );
      expect(`${b} ${failure}`).toMatch(/has no cassette|b must be recorded/);
      expect(app.files()).toEqual(before);
    },
  );
});

test("a wrong TOKENTAPE_UPDATE, or one beside recording, is an error", async () => {
  await expect(tapeFor({ env: { TOKENTAPE_UPDATE: "all" } })).rejects.toThrow("must be 1, wording or 0");
  const options = {
    cassettes: folderWith({}),
    record: "openai",
    upstream: "http://127.0.0.1:1",
    env: { TOKENTAPE_UPDATE: "1" },
  };
  await expect(tapeFor(options)).rejects.toThrow("cannot go with recording");
});

describe("an update never gives one request another's answer", () => {
  const WORDS =
    "plan trip hotel flight cost rule tone brief table list cite check date city food train museum budget risk map".split(
      " ",
    );
  const totals = { kept: 0, asked: 0 };

  test.each(Array.from({ length: 40 }, (_, seed) => seed))("seed %i", async (seed) => {
    const random = new Random(seed);
    const pick = (items) => items[random.integer(0, items.length - 1)];
    const words = (least, most) => Array.from({ length: random.integer(least, most) }, () => pick(WORDS));
    const shuffled = (items) =>
      items
        .map((item) => [random.next(), item])
        .sort(([one], [other]) => one - other)
        .map(([, item]) => item);
    const edited = (old) =>
      old.toSpliced(random.integer(0, old.length), random.integer(0, 1), ...words(0, 2));
    const questions = [words(2, 5), words(2, 5)];
    let made = 0;
    const agent = () => ({
      id: `agent${made++}`,
      own: words(1, 8),
      question: pick(questions),
      model: pick(["gpt-4o", "gpt-4o", "gpt-4.1"]),
    });
    const suiteOf = (tests) =>
      Object.fromEntries(
        tests.map(({ shared, agents }, index) => [
          `t${index}`,
          (scope) =>
            Promise.all(
              shuffled(agents).map(async ({ id, own, question, model }) => {
                const sent = body(`${shared.join(" ")}\n${own.join(" ")}`, question.join(" "), { model });
                return [id, await answerOf(chat(scope, sent, { headers: { "x-agent": id } }))];
              }),
            ),
        ]),
      );
    const shared = words(1, 30);
    const before = [0, 1, 2].map(() => ({
      shared,
      agents: Array.from({ length: random.integer(1, 3) }, agent),
    }));
    const app = project(({ headers }) => headers["x-agent"]);
    await app.record(suiteOf(before));

    const takesWording = random.next() < 0.5;
    const sometimes = (chance, old) => (random.next() < chance ? edited(old) : old);
    const newShared = pick([edited(shared), edited(edited(shared)), words(1, 30), shared]);
    const after = before.map(({ agents }) => ({
      shared: newShared,
      agents: [
        ...agents.map((old) => ({
          ...old,
          own: sometimes(0.4, old.own),
          question: sometimes(0.2, old.question),
          model: random.next() < 0.1 ? "gpt-4o-mini" : old.model,
        })),
        ...(random.next() < 0.2 ? [agent()] : []),
      ],
    }));
    await app.update(suiteOf(after), takesWording ? "wording" : "1");
    const { summary: _, failure: __, ...results } = await app.replay(suiteOf(after));
    for (const [id, answer] of Object.values(results).flat()) {
      totals.asked++;
      if (MISS.test(answer)) continue;
      totals.kept++;
      expect(answer).toBe(id);
    }
  });

  test("and does keep answers", () => expect(totals.kept / totals.asked).toBeGreaterThan(0.4));
});

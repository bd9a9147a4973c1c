import { describe, expect, test } from "vitest";
import { parseEvents } from "../../src/framing/sse.js";
import { manualClock } from "../support/clock.js";
import { exchanges, hasCorpus } from "../support/corpus.js";
import { post, readerOf, tapeFor } from "../support/http.js";
import { anthropicFor, openaiFor, sharedTape } from "../support/targets.js";
import { assistant, closed, send, text, user } from "./requests.js";

const shared = sharedTape();
const openai = () => openaiFor(shared.tape, "openai");
const anthropic = () => anthropicFor(shared.tape, "anthropic");
const answer = async (endpoint, fields = {}) => (await send(shared.tape, endpoint, fields)).json;
const dataOf = (body) => parseEvents(body).flatMap(({ data }) => (data === "[DONE]" ? [] : JSON.parse(data)));

describe("reasoning", () => {
  test("a reasoning model sends an item by default, and a summary only if asked", async () => {
    const plain = await answer("responses", { model: "gpt-5" });
    expect(plain).toMatchObject({
      model: "gpt-5-2025-08-07",
      reasoning: { effort: "medium" },
      output: [{ type: "reasoning", summary: [] }, { type: "message" }],
    });
    expect(plain.usage.output_tokens_details.reasoning_tokens).toBeGreaterThan(0);
    const asked = await openai()
      .responses.stream({ model: "gpt-5", input: "Hi", reasoning: { summary: "auto" } })
      .finalResponse();
    expect(asked.output[0].summary[0].text).toMatch(/\w/);
  });

  test.each([{ model: "gpt-4o" }, { model: "gpt-5.1" }, { model: "gpt-5.5", reasoning: { effort: "none" } }])(
    "%j does not reason",
    async (fields) => {
      expect((await answer("responses", fields)).output).toMatchObject([{ type: "message" }]);
    },
  );

  test("Chat counts reasoning that it does not show, which can use up the output limit", async () => {
    expect(await answer("chat", { model: "gpt-5", max_completion_tokens: 5 })).toMatchObject({
      choices: [{ message: { content: "" }, finish_reason: "length" }],
      usage: { completion_tokens_details: { reasoning_tokens: 5 } },
    });
  });
});

test.each([
  ["The tides are", (whole) => expect(whole).toMatch(/^The tides are [a-z]/)],
  ["<answer>", (whole) => expect(whole).toMatch(/^<answer>[^<]+<\/answer>$/)],
  ["```json", (whole) => JSON.parse(/^```json\n(.*)\n```$/.exec(whole)[1])],
  ...["{", "[", '{"name": "', '{"a": [1, {"b":', '{"a": 1,', '{"na'].map((start) => [start, JSON.parse]),
])("the prefill %s is continued", async (prefill, check) => {
  const { content } = await answer("messages", { messages: [user("Tides?"), assistant(prefill)] });
  expect(() => check(prefill + content[0].text)).not.toThrow();
});

test("a stalled Messages stream gets pings", async () => {
  const tape = await tapeFor({
    providers: { anthropic: { heartbeatMs: 5, dialect: { messagesPing: false } } },
  });
  const request = { model: "m", max_tokens: 99, messages: [user()], stream: true };
  const headers = { "x-tokentape-fault": JSON.stringify({ type: "stall", after: 3 }) };
  const reader = readerOf(await post(`${tape.url}/anthropic/v1/messages`, request, { headers }));
  const seen = await reader.until("event: ping");
  expect([seen.includes("event: ping"), seen.includes("message_stop")]).toEqual([true, false]);
  await reader.cancel();
});

describe("prompt caching", () => {
  const manual = "The tide comes in twice a day. ".repeat(300);

  test("OpenAI reads the longest known prefix, from 1,024 tokens, in steps of 128", async () => {
    const usage = async (content, fields = {}) =>
      (await answer("chat", { messages: [user(content)], ...fields })).usage;
    const cached = async (...given) => (await usage(...given)).prompt_tokens_details.cached_tokens;
    expect(await cached(`${manual}When?`)).toBe(0);
    expect(await cached(`${manual}Why?`)).toBe(2304);
    expect(await cached(manual.slice(0, 5000) + "?".repeat(5000))).toBe(1152);
    expect(await cached(`Today. ${manual}`)).toBe(0);
    expect(await cached(manual, { model: "gpt-4.1" })).toBe(0);
    expect([await cached(manual.slice(0, 4000)), await cached(manual.slice(0, 4000))]).toEqual([0, 0]);
    expect((await answer("responses", { input: manual })).usage.input_tokens_details.cached_tokens).toBe(
      2304,
    );
  });

  test("Anthropic writes up to a breakpoint, and reads what was written", async () => {
    const usage = async (fields) => {
      const { input_tokens, cache_creation_input_tokens, cache_read_input_tokens } = (
        await answer("messages", fields)
      ).usage;
      return [input_tokens, cache_creation_input_tokens, cache_read_input_tokens];
    };
    const cache_control = { type: "ephemeral" };
    const system = [text(manual, { cache_control })];
    expect(await usage({ system: manual })).toEqual([2332, 0, 0]);
    expect(await usage({ system })).toEqual([7, 2325, 0]);
    expect(await usage({ system, messages: [user("Why?")] })).toEqual([7, 0, 2325]);
    expect(await usage({ system, model: "claude-haiku-4-5" })).toEqual([2332, 0, 0]);
    const [, written, read] = await usage({ system: manual, cache_control, messages: [user(manual)] });
    expect([written, read]).toEqual([2325, 2325]);
    const next = await usage({
      system: manual,
      cache_control,
      messages: [user(manual), assistant("Yes."), user("Why?")],
    });
    expect(next.slice(1)).toEqual([2, written + read]);
  });

  test("an entry expires, and belongs to its scope", async () => {
    const clock = manualClock();
    const tape = await tapeFor({ clock });
    const read = async (target, ttl) =>
      (
        await send(target, "messages", {
          system: [text(ttl + manual, { cache_control: { type: "ephemeral", ttl } })],
        })
      ).json.usage.cache_read_input_tokens > 0;
    expect([await read(tape, "5m"), await read(tape, "1h"), await read(tape.scope(), "5m")]).toEqual([
      false,
      false,
      false,
    ]);
    clock.advance(6 * 60_000);
    expect([await read(tape, "5m"), await read(tape, "1h")]).toEqual([false, true]);
  });
});

test("logprobs come when asked for, one to a delta", async () => {
  const spelled = (entries) => entries.map(({ token }) => token).join("");
  const request = { model: "gpt-4o", messages: [user()], logprobs: true, top_logprobs: 3 };
  const [plain] = (await answer("chat", request)).choices;
  const [streamed] = (await openai().chat.completions.stream(request).finalChatCompletion()).choices;
  expect([spelled(plain.logprobs.content), streamed.logprobs.content]).toEqual([
    plain.message.content,
    plain.logprobs.content,
  ]);
  const { top_logprobs: top } = plain.logprobs.content[0];
  expect(top).toHaveLength(3);
  expect(top.reduce((sum, { logprob }) => sum + Math.exp(logprob), 0)).toBeLessThan(1);
  const events = dataOf(
    (await send(shared.tape, "responses", { stream: true, include: ["message.output_text.logprobs"] })).body,
  );
  const [part] = events.at(-1).response.output[0].content;
  expect([
    spelled(part.logprobs),
    events.filter(({ delta }) => delta).flatMap(({ logprobs }) => logprobs),
  ]).toEqual([part.text, part.logprobs]);
  const [legacy] = (await answer("completions", { logprobs: 2 })).choices;
  expect(legacy.logprobs.tokens.join("")).toBe(legacy.text);
});

describe("tools that are not functions", () => {
  const format = { type: "grammar", syntax: "regex", definition: "\\d{4}" };

  test("OpenAI's custom tools", async () => {
    const request = {
      model: "gpt-5.1",
      input: "Hi",
      tools: [{ type: "custom", name: "year", format }],
      tool_choice: { type: "custom", name: "year" },
    };
    const { output } = await openai().responses.stream(request).finalResponse();
    expect(output).toMatchObject([
      { type: "custom_tool_call", name: "year", input: expect.stringMatching(/^\d{4}$/) },
    ]);
    const custom = { type: "custom", custom: { name: "run" } };
    expect((await answer("chat", { tools: [custom], tool_choice: custom })).choices).toMatchObject([
      {
        message: {
          tool_calls: [{ type: "custom", custom: { name: "run", input: "tokentape_placeholder" } }],
        },
        finish_reason: "tool_calls",
      },
    ]);
  });

  test("a rule calls a custom tool, and one in a namespace, in their own forms", async () => {
    shared.tape.reply({ toolCalls: [{ name: "apply_patch", arguments: "*** Begin" }, { name: "find" }] });
    const tools = [
      { type: "custom", name: "apply_patch" },
      { type: "namespace", name: "crm", tools: [{ type: "function", name: "find" }] },
    ];
    expect((await answer("responses", { tools })).output).toMatchObject([
      { type: "custom_tool_call", input: "*** Begin" },
      { type: "function_call", namespace: "crm" },
    ]);
  });

  test.each([
    ["bash_20250124", "bash", [{ type: "tool_use", input: { command: "true" } }], "tool_use"],
    ["text_editor_20250728", "str_replace_based_edit_tool", [{ input: { command: "view" } }], "tool_use"],
  ])("Anthropic's %s, only when forced", async (type, name, content, stop_reason) => {
    const request = {
      model: "claude-haiku-4-5",
      max_tokens: 999,
      messages: [user(`Use ${name}`)],
      tools: [{ type, name }],
    };
    expect(
      await anthropic()
        .messages.stream({ ...request, tool_choice: { type: "tool", name } })
        .finalMessage(),
    ).toMatchObject({ content, stop_reason });
    expect((await answer("messages", request)).content).toMatchObject([{ type: "text" }]);
  });
});

describe("JSON that the prompt asks for", () => {
  const schema = JSON.stringify(
    closed({ city: { type: "string" }, price: { anyOf: [{ type: "string" }, { type: "number" }] } }),
  );
  const offer = { city: expect.any(String), price: expect.any(Number) };
  const content = async (system, fields = {}) =>
    (await answer("chat", { messages: [{ role: "system", content: system }, user()], ...fields })).choices[0]
      .message.content;

  test.each([
    [`Always respond with a JSON object that's compatible with this schema:\n\n${schema}`, false, offer],
    [
      `Output JSON. For the schema {"properties": {"foo": {"type": "string"}}}, {"foo": "a"} is right. The schema:\n${schema}`,
      false,
      offer,
    ],
    [
      `Answer in JSON, by this schema: ${schema.replaceAll('"', "'").replace("false", "False")}`,
      false,
      offer,
    ],
    ['Answer in JSON like {"city": "Oslo", "price": 1.5}', true, offer],
    [
      "Respond in JSON with `setup` and `punchline` keys.",
      true,
      { setup: expect.any(String), punchline: expect.any(String) },
    ],
    ['JSON: {"type": "object", "properties": {"a": {"$ref": "#/none"}}}', true, expect.any(Object)],
  ])("%s", async (system, isJsonMode, wanted) => {
    expect(
      JSON.parse(await content(system, isJsonMode ? { response_format: { type: "json_object" } } : {})),
    ).toEqual(wanted);
  });

  test("a schema that is only talked about gets prose", async () => {
    expect(await content(`What is wrong here? ${schema}`)).not.toMatch(/^\{/);
  });

  test("a rule's json is the arguments of a forced tool", async () => {
    shared.tape.reply({ json: { city: "Oslo" } });
    const fields = {
      tools: [{ name: "json", input_schema: { type: "object" } }],
      tool_choice: { type: "any" },
    };
    expect((await answer("messages", fields)).content).toMatchObject([
      { type: "tool_use", input: { city: "Oslo" } },
    ]);
  });
});

test.each(["chat", "responses", "messages"])(
  "a 19-digit integer in a rule's arguments stays exact in %s",
  async (endpoint) => {
    shared.tape.reply({
      toolCalls: [{ name: "f", arguments: { a: 1234567890123456789n, b: { $integer: "9007199254740993" } } }],
    });
    expect((await send(shared.tape, endpoint)).body.replaceAll("\\", "")).toContain(
      '{"a":1234567890123456789,"b":9007199254740993}',
    );
  },
);

describe.skipIf(!hasCorpus)("beside real replies", () => {
  const PROVIDERS = { "api.openai.com": "openai", "api.anthropic.com": "anthropic" };
  const real = exchanges.filter(
    ({ host, format, response, request, tags }) =>
      PROVIDERS[host] &&
      format !== "other" &&
      response.status === 200 &&
      !request.body.previous_response_id &&
      !tags.includes("in-stream-error"),
  );
  const replay = ({ host, request }) =>
    post(`${shared.tape.url}/${PROVIDERS[host]}${request.path}`, request.body);

  /** Each object of a body under its kind: its path, or its own type where it has one. */
  function* objectsIn(value, kind) {
    if (Array.isArray(value)) for (const item of value) yield* objectsIn(item, kind);
    else if (typeof value === "object" && value) {
      const own = `${kind}${(value.type ?? value.object) ? `<${value.type ?? value.object}>` : ""}`;
      yield [own, value];
      for (const [key, item] of Object.entries(value)) {
        // These hold the request's or the model's own data.
        if (!["parameters", "schema", "input", "metadata"].includes(key))
          yield* objectsIn(item, `${own}.${key}`);
      }
    }
  }
  const typeOf = (value) => (Array.isArray(value) ? "array" : value === null ? "null" : typeof value);
  const objectsOf = ({ request, format }, body) => [
    ...objectsIn(
      request.body.stream ? dataOf(body) : JSON.parse(body),
      `${format}${request.body.stream ? " stream" : ""}`,
    ),
  ];

  test("each field that real replies of a kind always have is in ours, with the same type", async () => {
    const kinds = new Map();
    for (const [kind, object] of real.flatMap((exchange) => objectsOf(exchange, exchange.response.body))) {
      kinds.set(kind, [...(kinds.get(kind) ?? []), object]);
    }
    const faults = new Set();
    let compared = 0;
    for (const exchange of real) {
      for (const [kind, ours] of objectsOf(exchange, await (await replay(exchange)).text())) {
        const theirs = kinds.get(kind) ?? [];
        for (const field of Object.keys(theirs[0] ?? {}).filter((name) =>
          theirs.every((one) => name in one),
        )) {
          compared++;
          if (!theirs.some((one) => typeOf(one[field]) === typeOf(ours[field])))
            faults.add(`${kind}.${field}: ${typeOf(ours[field])}`);
        }
      }
    }
    expect([...faults]).toEqual([]);
    expect(compared).toBeGreaterThan(1000);
  });

  test("the model, the rate-limit headers and the input tokens with tools are as theirs", async () => {
    for (const exchange of real.filter(({ tags }) => !tags.includes("server-tool"))) {
      const { id, request, response } = exchange;
      const ours = await replay(exchange);
      const body = await ours.text();
      for (const name of Object.keys(response.headers).filter((name) => /ratelimit(?!.*usage)/.test(name)))
        expect(ours.headers.has(name), `${id} ${name}`).toBe(true);
      const [model, realModel] = [body, response.body].map((one) => /"model": ?"([^"]+)"/.exec(one)[1]);
      // An alias has moved since the oldest recordings, and the table has no retired model.
      if (!/^gpt-3.5|-4-0$/.test(request.body.model)) expect(model, id).toBe(realModel);
      if (exchange.format !== "messages" || !request.body.tools) continue;
      const [tokens, realTokens] = [body, response.body].map((one) =>
        Number(/"input_tokens": ?(\d+)/.exec(one)[1]),
      );
      expect(Math.abs(tokens / realTokens - 1), id).toBeLessThan(0.25);
    }
  });
});

test("Anthropic's errors say whether to retry", async () => {
  expect((await send(shared.tape, "messages", { messages: [] })).headers["x-should-retry"]).toBe("false");
  const overloaded = await send(
    shared.tape,
    "messages",
    {},
    { "x-tokentape-fault": JSON.stringify({ type: "status", status: 529 }) },
  );
  expect([overloaded.status, overloaded.headers["x-should-retry"]]).toEqual([529, "true"]);
});

import { describe, expect, test } from "vitest";
import { said, sharedTape } from "../support/targets.js";
import { DONE, exchange, refusalOf } from "../support/wire.js";

const shared = sharedTape();
const BODIES = {
  "chat/completions": { messages: said("Tides") },
  responses: { input: "Tides" },
  messages: { messages: said("Tides"), max_tokens: 500 },
  completions: { prompt: "Tides" },
};
const send = (path, fields = {}, key = undefined) =>
  exchange(
    `${shared.tape.url}/v1/${path}`,
    { model: "leiolai-1", mode: "private", ...BODIES[path], ...fields },
    key,
  );
const tool = { type: "function", name: "tides", parameters: { type: "object" } };

describe("Chat", () => {
  const chat = (fields) => send("chat/completions", { stream: true, ...fields });

  test("a short answer can be one text chunk, and no usage comes unasked", async () => {
    shared.tape.reply("Yes");
    const { events, text } = await chat({});
    expect(events.map(({ choices }) => choices[0].delta.content).filter(Boolean)).toEqual(["Yes"]);
    expect(text).not.toContain("usage");
    expect(text).toMatch(DONE);
  });

  test("usage that is asked for is null until a last chunk with no choices", async () => {
    const { events, text } = await chat({ stream_options: { include_usage: true } });
    expect(events.pop()).toMatchObject({ choices: [], usage: { total_tokens: expect.any(Number) } });
    expect(new Set(events.map(({ usage }) => usage))).toEqual(new Set([null]));
    expect(text).toMatch(DONE);
  });

  test("effort goes in reasoning_effort", async () => {
    expect((await chat({ reasoning_effort: "xhigh" })).status).toBe(200);
    expect(await chat({ reasoning_effort: "minimal" })).toMatchObject(refusalOf("reasoning_effort"));
    expect(await chat({ reasoning: { effort: "low" } })).toMatchObject(refusalOf("reasoning"));
  });

  test("the content filter ends a stream under HTTP 200", async () => {
    shared.tape.reply({ finish: "content_filter" });
    const { status, events } = await chat({});
    expect([status, events.at(-1).choices[0].finish_reason]).toEqual([200, "content_filter"]);
  });

  test("function arguments come in fragments, by index, after the call's id", async () => {
    shared.tape.reply({ toolCalls: ["a", "b"].map((id) => ({ id, name: "f", arguments: { port: id } })) });
    const fragments = (await chat({})).events.flatMap(({ choices }) => choices[0].delta.tool_calls ?? []);
    const second = fragments.filter(({ index }) => index === 1);
    expect(second.length).toBeGreaterThan(3);
    expect([second[0].id, second.map((call) => call.function.arguments).join("")]).toEqual([
      "b",
      '{"port":"b"}',
    ]);
  });
});

test("a Messages stream has its six events, no ping and no [DONE]", async () => {
  const { names, events, text } = await send("messages", { stream: true });
  expect([...new Set(names)].join(" ")).toBe(
    "message_start content_block_start content_block_delta content_block_stop message_delta message_stop",
  );
  expect(events[2].delta.type).toBe("text_delta");
  expect(events.at(-2)).toMatchObject({
    delta: { stop_reason: "end_turn" },
    usage: { output_tokens: expect.any(Number) },
  });
  expect(text).not.toContain("[DONE]");
});

test.each([
  [undefined, "stop"],
  [5, "length"],
])("the last Completions chunk has empty text (max_tokens %s)", async (max_tokens, finish_reason) => {
  const { events, text } = await send("completions", { stream: true, max_tokens });
  expect(events.at(-1).choices).toMatchObject([{ text: "", finish_reason }]);
  expect(text).toMatch(DONE);
});

describe.each(Object.keys(BODIES))("keys on %s", (path) => {
  test.each([
    ["any", "private", 200],
    ["any", "research", 200],
    ["any", undefined, 400],
    ["any", "public", 400],
    ["a-private-key", undefined, 200],
    ["a-research-key", undefined, 200],
    ["a-research-key", "private", 400],
    ["", "private", 401],
  ])("the key %j with mode %s gets %d", async (key, mode, status) => {
    const reply = await send(path, { mode }, key);
    expect(reply.status).toBe(status);
    if (status === 400) expect(reply.json.error.message).toMatch(/'mode'.*To pose as/);
  });

  test("another model gets a 404 that names the prefixes", async () => {
    const { status, json } = await send(path, { model: "gpt-5" });
    expect([status, json.error.message]).toEqual([404, expect.stringContaining("/openai or /anthropic")]);
  });
});

test("config can list keys with their kinds", async () => {
  const keys = { plain: "research", "my-private-laptop": "unrestricted" };
  shared.tape.configure({ providers: { leiolai: { modes: { keys } } } });
  expect((await send("responses", { mode: undefined }, "plain")).status).toBe(200);
  expect(await send("responses", { mode: undefined }, "my-private-laptop")).toMatchObject(refusalOf("mode"));
});

describe("Responses", () => {
  const responses = (fields = {}) => send("responses", fields);
  const part = (content) => ({ input: [{ type: "message", role: "user", content: [content] }] });
  const schema = { type: "json_schema", name: "n", schema: { type: "object" } };

  test.each([
    [{}, "response.output_text.delta", "response.completed"],
    [{ tools: [tool] }, "response.function_call_arguments.delta", "response.completed"],
    [{ max_output_tokens: 5 }, "response.output_text.delta", "response.incomplete"],
  ])("a stream of named events has no [DONE] (%#)", async (fields, delta, terminal) => {
    const { names, events, text } = await responses({ stream: true, ...fields });
    expect(names).toEqual(events.map(({ type }) => type));
    expect([names.includes(delta), names.at(-1), text.includes("[DONE]")]).toEqual([true, terminal, false]);
  });

  test("it stores nothing, and its effort is low unless told", async () => {
    expect((await responses()).json).toMatchObject({ store: false, reasoning: { effort: "low" } });
    expect((await responses({ reasoning: { effort: "high" } })).json.reasoning.effort).toBe("high");
  });

  test("output holds only messages and function calls, even if a rule gives reasoning", async () => {
    shared.tape.reply({ reasoning: "Hm.", text: "Checking.", toolCalls: [{ name: "tides" }] });
    expect((await responses()).json.output.map(({ type }) => type)).toEqual(["message", "function_call"]);
  });

  test("once the profile sends reasoning items, it accepts them back", async () => {
    shared.tape.configure({ providers: { leiolai: { reasoning: "always" } } });
    const { output } = (await responses()).json;
    expect(output[0].type).toBe("reasoning");
    expect((await responses({ input: [...output, ...said("More")] })).status).toBe(200);
  });

  test.each([
    { store: false },
    { instructions: "Be brief.", max_output_tokens: 100 },
    ...["low", "medium", "high", "xhigh"].map((effort) => ({ reasoning: { effort } })),
    { text: { format: { ...schema, description: "d", strict: true } } },
    { text: { format: { type: "json_object" } } },
    { tools: [tool], tool_choice: "required" },
    part({ type: "input_text", text: "Tides" }),
    part({ type: "input_image", image_url: "data:image/png;base64,AAAA" }),
    part({ type: "input_file", filename: "a.txt", file_data: "data:text/plain;base64,AAAA" }),
  ])("%j is accepted", async (fields) => {
    expect((await responses(fields)).json.status).toBe("completed");
  });

  test.each([
    ["store", { store: true }],
    ["previous_response_id", { previous_response_id: "resp_1" }],
    ["background", { background: true }],
    ["temperature", { temperature: 0 }],
    ["reasoning_effort", { reasoning_effort: "low" }],
    ["reasoning.effort", { reasoning: { effort: "minimal" } }],
    ["reasoning.summary", { reasoning: { summary: "auto" } }],
    ["text.verbosity", { text: { verbosity: "low" } }],
    ["tools[0].type", { tools: [{ type: "web_search" }] }],
    ["tools[0].name", { tools: [{ type: "function", function: tool }] }],
    ["text.format", { tools: [tool], text: { format: schema } }],
    ["text.format", { tools: [tool], text: { format: { type: "json_object" } } }],
    ["text.format.name", { text: { format: { ...schema, name: undefined } } }],
    ["text.format.schema", { text: { format: { ...schema, schema: undefined } } }],
    ["input", { input: undefined }],
    ["messages", { input: undefined, messages: said("Tides") }],
    ["input[0].type", { input: [{ type: "item_reference", id: "msg_1" }] }],
    ["input[0].type", { input: [{ type: "reasoning", id: "rs_1", summary: [] }] }],
    ["input[0].tool_calls", { input: [{ role: "assistant", content: "", tool_calls: [] }] }],
    ["input[0].call_id", { input: [{ type: "function_call_output", call_id: "unknown", output: "" }] }],
    ["input[0].content[0].type", part({ type: "text", text: "Tides" })],
    ["input[0].content[0].image_url", part({ type: "input_image", image_url: "https://example.com/a.png" })],
    ["input[0].content[0].file_id", part({ type: "input_file", file_id: "file_1" })],
    ["input[0].content[0].file_data", part({ type: "input_file", filename: "a.txt" })],
    [
      "input[0].content[0].file_data",
      part({ type: "input_file", file_data: "data:application/pdf;base64,AA" }),
    ],
  ])("%s is refused by name (%#)", async (param, fields) => {
    expect(await responses({ stream: true, ...fields })).toMatchObject(refusalOf(param));
  });
});

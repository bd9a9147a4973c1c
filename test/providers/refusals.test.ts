import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { corpusFolder } from "../support/corpus.js";
import { post } from "../support/http.js";
import { sharedTape } from "../support/targets.js";
import { assistant, closed, send, text, user } from "./requests.js";

const shared = sharedTape();
const both = (settings) => shared.tape.configure({ providers: { openai: settings, anthropic: settings } });

const referenceFile = join(corpusFolder, "../reference/refusals.json");
const reference = existsSync(referenceFile) ? JSON.parse(readFileSync(referenceFile, "utf8")) : [];

describe.skipIf(reference.length === 0)("real refusals", () => {
  test.each(reference)("$name", async ({ provider, path, headers, body, optIn, expect: wanted }) => {
    const sent = JSON.stringify(body).replace(/<(\d+) words>/, (_, count) => "a ".repeat(Number(count)));
    const ask = () => fetch(`${shared.tape.url}/${provider}${path}`, { method: "POST", headers, body: sent });
    if (optIn) {
      expect((await ask()).status).toBe(200);
      both({ anyModel: false, anyField: false });
    }
    const response = await ask();
    const { error } = await response.json();
    const { message = "", ...fields } = wanted;
    expect({ status: response.status, code: null, param: null, ...error }).toMatchObject(fields);
    expect(error.message).toContain(message);
  });
});

const STRING = { type: "string" };
const PNG = "data:image/png;base64,AAAA";
const EPHEMERAL = { type: "ephemeral" };
const chatTool = (parameters, strict = false) => ({
  tools: [{ type: "function", function: { name: "f", parameters, strict } }],
});
const strictOutput = (schema) => ({
  response_format: { type: "json_schema", json_schema: { name: "s", strict: true, schema } },
});
const image = (url = PNG) => ({ type: "image_url", image_url: { url } });
const reasoning = { type: "reasoning", id: "rs_1", summary: [] };
const said = { id: "msg_1", role: "assistant", content: [{ type: "output_text", text: "Hello" }] };
const tools = [{ name: "f", input_schema: { type: "object" } }];
const claudeTool = (schema, more = {}) => ({
  tools: [{ name: "f", input_schema: { type: "object", ...schema }, ...more }],
});
const use = { type: "tool_use", id: "a", name: "f", input: {} };
const result = { type: "tool_result", tool_use_id: "a", content: "1" };
const budget = { type: "enabled", budget_tokens: 1024 };
const thought = (signature) => assistant([{ type: "thinking", thinking: "Hm", signature }, text("Hello")]);

/** What only the format's own maker is known to refuse. */
const REFUSED = [
  [
    "chat",
    strictOutput(closed({ a: { type: "object", properties: {} } })),
    "In context=('properties', 'a'), 'additionalProperties'",
  ],
  [
    "chat",
    strictOutput(closed({}, { $defs: { A: closed({ b: STRING }, { required: [] }) } })),
    "Missing 'b'",
  ],
  [
    "chat",
    { tool_choice: "none", ...chatTool(closed({}, { required: ["b"] }), true) },
    "Extra required key 'b'",
  ],
  ["chat", strictOutput(closed({ a: { oneOf: [STRING] } })), "'oneOf' is not permitted"],
  ["chat", strictOutput(closed({ a: { type: "string", format: "uri" } })), "'uri' is not a valid format"],
  [
    "chat",
    strictOutput(closed({ a: { $ref: "#/$defs/A", description: "A" } }, { $defs: { A: STRING } })),
    "$ref cannot have keywords",
  ],
  ["chat", strictOutput(closed({ a: {} })), "schema must have a 'type' key"],
  ["chat", strictOutput({ type: "array", items: STRING }), `got 'type: "array"'`],
  ["chat", chatTool({ type: "object", anyOf: [{}] }), "at the top level"],
  ["chat", { tools: [{ type: "web_search" }] }, "Supported values are: 'function' and 'custom'"],
  ["chat", { parallel_tool_calls: false }, "'parallel_tool_calls' is only allowed when 'tools'"],
  ["chat", { top_logprobs: 2 }, "only allowed when 'logprobs' is enabled"],
  ["chat", { metadata: { a: "b" } }, "only allowed when 'store' is enabled"],
  ["chat", { max_tokens: 9, max_completion_tokens: 9 }, "at the same time"],
  ["chat", { max_tokens: 20_000 }, "supports at most 16384 completion tokens"],
  ["chat", { logit_bias: { 1: 101 } }, "outside of range"],
  ["chat", { max_output_tokens: 99 }, "Unrecognized request argument supplied: max_output_tokens"],
  ["chat", { reasoning_effort: "low" }, "Unrecognized request argument supplied: reasoning_effort"],
  ["chat", { model: "gpt-5", reasoning_effort: "none" }, "does not support 'none' with this model"],
  ["chat", { model: "gpt-5.1", reasoning_effort: "low", top_p: 0.5 }, "'top_p' is not supported"],
  [
    "chat",
    { model: "gpt-5.4", reasoning_effort: "low", ...chatTool() },
    "Function tools with reasoning_effort",
  ],
  ["chat", { model: "gpt-5-pro" }, "only supported in v1/responses"],
  ["chat", { model: "gpt-4", ...strictOutput(closed({})) }, "'json_schema' is not supported with this model"],
  ["chat", { model: "gpt-3.5-turbo", messages: [user([image()])] }, "only supported by certain models"],
  [
    "chat",
    { messages: [{ role: "system", content: [image()] }] },
    "only allowed for messages with role 'user'",
  ],
  ["chat", { messages: [user([image("AAAA")])] }, "File URL is invalid"],
  ["chat", { messages: [user([{ type: "input_text", text: "Hi" }])] }, "Invalid value: 'input_text'"],
  ["chat", { messages: [user(), assistant(null), user()] }, "expected a string, got null"],
  ["chat", { messages: [user(), { ...assistant("A"), tool_calls: [] }] }, "empty array"],
  ["chat", { messages: [{ ...user(), name: "Ann Lee" }] }, "does not match pattern"],
  ["completions", { model: "gpt-4" }, "This is a chat model"],
  ["responses", { response_format: { type: "text" } }, "has moved to 'text.format'"],
  ["responses", { max_tokens: 99 }, "Unknown parameter: 'max_tokens'"],
  ["responses", { stream: true, stream_options: { include_usage: true } }, "'stream_options.include_usage'"],
  ["responses", { reasoning: { effort: "low" } }, "'reasoning.effort' is not supported"],
  ["responses", { model: "o3", temperature: 0 }, "'temperature' is not supported"],
  [
    "responses",
    { instructions: "JSON", text: { format: { type: "json_object" } } },
    "must contain the word 'json'",
  ],
  [
    "responses",
    { tools: [{ type: "function", name: "f", strict: true, parameters: { type: "object" } }] },
    "'additionalProperties'",
  ],
  ["responses", { input: [assistant([{ type: "input_text", text: "A" }])] }, "'output_text' and 'refusal'"],
  ["responses", { input: [reasoning, user()] }, "without its required following item"],
  ["responses", { input: [said, said] }, "Duplicate item found with id msg_1"],
  ["responses", { input: [{ ...said, id: "1" }] }, "Expected an ID that begins with 'msg'"],
  ["responses", { input: "word ".repeat(200_000) }, "exceeds the context window"],
  ["messages", { messages: [user("")] }, "all messages must have non-empty content"],
  ["messages", { messages: [user(" ")] }, "must contain non-whitespace text"],
  ["messages", { system: [text("")] }, "system: text content blocks must be non-empty"],
  ["messages", { messages: [user([image()])] }, "Input tag 'image_url' found"],
  [
    "messages",
    {
      messages: [user([{ type: "image", source: { type: "base64", media_type: "image/jpg", data: "AA" } }])],
    },
    "messages.0.content.0.image.source.base64.media_type: Input should be 'image/jpeg'",
  ],
  ["messages", { messages: [user(), assistant([use]), user([result, result])] }, "must have a single result"],
  [
    "messages",
    { messages: [user(), assistant([use]), user([result]), assistant([use]), user([result])] },
    "ids must be unique",
  ],
  [
    "messages",
    { messages: [user(), assistant([use]), user([{ ...result, content: "", is_error: true }])] },
    "cannot be empty if `is_error`",
  ],
  ["messages", { messages: [user(), thought("not a signature"), user()] }, "Invalid `signature`"],
  [
    "messages",
    { model: "claude-opus-4-6", messages: [user(), assistant("{")] },
    "does not support assistant message prefill",
  ],
  [
    "messages",
    {
      system: [
        text("a", { cache_control: EPHEMERAL }),
        text("b", { cache_control: { ...EPHEMERAL, ttl: "1h" } }),
      ],
    },
    "must not come after",
  ],
  ["messages", { thinking: budget, tools, tool_choice: { type: "any" } }, "Thinking may not be enabled"],
  ["messages", { thinking: budget, top_k: 5 }, "`top_k` must be unset"],
  ["messages", { thinking: { type: "adaptive" } }, "adaptive thinking is not supported"],
  ["messages", { model: "claude-opus-4-7", thinking: budget }, '"thinking.type.enabled" is not supported'],
  ["messages", { model: "claude-opus-4-7", temperature: 0 }, "`temperature` is deprecated"],
  ["messages", { output_config: { effort: "low" } }, "does not support the effort parameter"],
  ["messages", { stop_sequences: ["\n"] }, "must contain non-whitespace"],
  ["messages", { stop: ["x"] }, "stop: Extra inputs are not permitted"],
  ["messages", chatTool(), "tools.0: Input tag 'function' found"],
  ["messages", claudeTool({ type: undefined }), "tools.0.custom.input_schema.type: Field required"],
  ["messages", claudeTool({ anyOf: [{}] }), "does not support oneOf, allOf, or anyOf"],
  ["messages", claudeTool({ properties: { "a b": STRING } }), "Property keys should match pattern"],
  ["messages", claudeTool({}, { strict: true }), "'additionalProperties' must be explicitly set to false"],
  [
    "messages",
    {
      output_config: {
        format: { type: "json_schema", schema: closed({ a: { type: "integer", minimum: 0, maximum: 9 } }) },
      },
    },
    "properties maximum, minimum are not supported",
  ],
  ["count_tokens", { messages: [user([text("")])] }, "text content blocks must be non-empty"],
];

test.each(REFUSED)("%s refuses (%#), unless providerChecks is off", async (endpoint, fields, phrase) => {
  const { status, json } = await send(shared.tape, endpoint, fields);
  expect([status >= 400, json.error?.message]).toEqual([true, expect.stringContaining(phrase)]);
  both({ providerChecks: false });
  expect((await send(shared.tape, endpoint, fields)).status).toBe(200);
});

test.each([
  ["chat", { model: "gpt-test", max_tokens: 999_999, temperature: 0, reasoning_effort: "any", novelty: 1 }],
  ["chat", { model: "gpt-5.1", temperature: 0 }],
  ["chat", { model: "gpt-5.5", reasoning_effort: "none", temperature: 0, ...chatTool() }],
  ["chat", { model: "gpt-5", temperature: 1, top_p: 1, stop: null }],
  ["chat", { model: "gpt-5-chat-latest", temperature: 0, max_tokens: 50 }],
  ["chat", { model: "gpt-4", max_tokens: 6000 }],
  ["chat", { messages: [user("elephants ".repeat(60_000))] }],
  ["chat", { messages: [user([text("Hi", { cache_control: EPHEMERAL }), image()])] }],
  ["chat", chatTool({ type: "object", properties: { type: { oneOf: [STRING] }, required: STRING } })],
  [
    "chat",
    strictOutput(
      closed({
        not: { type: ["string", "null"], default: null },
        self: { anyOf: [{ $ref: "#" }, { type: "null" }] },
      }),
    ),
  ],
  ["responses", { model: undefined, input: undefined, prompt: { id: "pmpt_1" } }],
  [
    "responses",
    {
      input: [
        user(),
        { type: "tool_search_call", call_id: "a", arguments: {} },
        { type: "function_call_output", call_id: "a", output: "[]" },
      ],
    },
  ],
  [
    "responses",
    { store: false, input: [user(), { ...reasoning, encrypted_content: "gAAAA" }, said, user()] },
  ],
  ["responses", { input: [user(), reasoning, said, user()] }],
  ["responses", { truncation: "auto", input: "word ".repeat(200_000) }],
  [
    "messages",
    { model: "claude-opus-4-6", thinking: { type: "adaptive" }, tools, tool_choice: { type: "any" } },
  ],
  ["messages", { model: "claude-opus-4-8", messages: [user(), { role: "system", content: "Be brief." }] }],
  [
    "messages",
    {
      model: "claude-test",
      temperature: 0.5,
      top_p: 0.5,
      max_tokens: 999_999,
      messages: [user(), { role: "system", content: "A" }],
    },
  ],
  ["messages", { thinking: budget, messages: [user(), thought("ErUBCkYIBRgCIkD+/w=="), user()] }],
  [
    "messages",
    { messages: [user(), assistant([text("\n\n"), use]), user([result, text("Go on")]), assistant("")] },
  ],
  [
    "messages",
    { max_tokens: 1024, thinking: budget },
    { "anthropic-beta": "interleaved-thinking-2025-05-14" },
  ],
  ["messages", { messages: [user("word ".repeat(300_000))] }, { "anthropic-beta": "context-1m-2025-08-07" }],
])("%s accepts what the provider does (%#)", async (endpoint, fields, headers = {}) => {
  const { status, body } = await send(shared.tape, endpoint, fields, headers);
  expect(status, body.slice(0, 300)).toBe(200);
});

test("output that is sent back needs the reasoning item that came with it", async () => {
  const { output } = (await send(shared.tape, "responses", { model: "gpt-5" })).json;
  const sendBack = (items) =>
    send(shared.tape, "responses", { model: "gpt-5", input: [user(), ...items, user()] });
  expect((await sendBack(output)).status).toBe(200);
  expect((await sendBack([output[1]])).json.error.message).toContain(
    `required 'reasoning' item: '${output[0].id}'`,
  );
});

test("a moderation of too many inputs is refused, with the limit", async () => {
  const response = await post(`${shared.tape.url}/openai/v1/moderations`, { input: Array(2049).fill("a") });
  expect([response.status, await response.text()]).toEqual([400, expect.stringContaining("2048")]);
});

test.each([
  "chat",
  "responses",
  "completions",
  "embeddings",
  "moderations",
  "input_tokens",
  "messages",
  "count_tokens",
])("anyModel and anyField hold on %s", async (endpoint) => {
  const statuses = () =>
    Promise.all(
      [{}, { model: "gtp-4" }, { colour: "red" }].map(
        async (fields) => (await send(shared.tape, endpoint, fields)).status,
      ),
    );
  expect(await statuses()).toEqual([200, 200, 200]);
  both({ anyModel: false, anyField: false });
  expect(await statuses()).toEqual([200, /responses|input_tokens/.test(endpoint) ? 400 : 404, 400]);
});

test.each([
  ["/leiolai/v1/chat/completions", { model: "leiolai-1", mode: "private", tool_choice: "auto", top_k: 1 }],
  ["/avey/llm/chat/completions", { model: "olive", response_format: { type: "json_object" } }],
  ["/azure/openai/deployments/gpt-5/chat/completions", { temperature: 0, max_tokens: 50 }],
  ["/ollama/v1/chat/completions", { model: "gpt-5", temperature: 0, ...strictOutput({ type: "object" }) }],
])("%s is not held to what only OpenAI refuses", async (path, fields) => {
  expect((await post(shared.tape.url + path, { messages: [user()], ...fields })).status).toBe(200);
});

test("a request with any value in any place gets an answer or a refusal, never a 500", async () => {
  const places = (value) =>
    typeof value === "object" && value
      ? Object.keys(value).flatMap((key) => [[value, key], ...places(value[key])])
      : [];
  const small = REFUSED.filter(([, fields]) => JSON.stringify(fields).length < 2000);
  const odd = fc.constantFrom(null, undefined, 0, true, "", "x", [], [null], [[]], {}, { toString: 1 });
  const property = fc.asyncProperty(
    fc.constantFrom(...small),
    fc.nat(),
    odd,
    async ([endpoint, given], at, value) => {
      const fields = JSON.parse(JSON.stringify(given));
      const [holder, key] = places(fields)[at % places(fields).length];
      holder[key] = value;
      expect((await send(shared.tape, endpoint, { ...fields, stream: false })).status).toBeLessThan(500);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 500 });
}, 30_000);

import { describe, expect, test } from "vitest";
import { answerOf, ask, chat, post } from "../support/http.js";
import { answering, recording } from "../support/recording.js";
import { chatStream, SSE } from "../support/upstream.js";
import { MISS } from "./support.js";

const CHAT = "/v1/chat/completions";
const RESPONSES = "/v1/responses";
const MESSAGES = "/v1/messages";
const GEMINI = "/v1beta/models/m:generateContent";
const CONVERSE = "/model/m/converse";
const OLLAMA = "/api/chat";

const providerAt = (path) => (path === OLLAMA ? "ollama" : "openai");
async function send({ url }, path, body) {
  const text = await (await post(`${url}/${providerAt(path)}${path}`, { model: "m", ...body })).text();
  return JSON.parse(text).choices?.[0].message.content ?? text;
}
const user = (content) => ({ role: "user", content });
const hi = { messages: [user("Hi")] };
const parts = (text) => [{ role: "user", parts: [{ text }] }];
const tools = [{ type: "function", function: { name: "add" } }];

/** Two calls, and results that name them by these ids. */
const called = ([one, other], [first, second] = [one, other], json = '{"a":1,"b":2}') => ({
  messages: [
    user("Hi"),
    {
      role: "assistant",
      tool_calls: [one, other].map((id, index) => ({
        id,
        type: "function",
        function: { name: `f${index}`, arguments: json },
      })),
    },
    { role: "tool", tool_call_id: first, content: "3" },
    { role: "tool", tool_call_id: second, content: "4" },
  ],
});

/** Claude Code trims the result that comes last, and adds a reminder and a cache mark to it. */
function reminded(first, last) {
  const result = (id, content) => ({ type: "tool_result", tool_use_id: id, content });
  const marked = result(last, `${last}\n\n<system-reminder>\nBe brief\n</system-reminder>`);
  return {
    messages: [user([result(first, `${first}\t`), { ...marked, cache_control: { type: "ephemeral" } }])],
  };
}

async function answerTo(path, recorded, sent, options = {}) {
  const { tape, replay } = await recording(answering("found"), { record: providerAt(path) });
  await send(tape, path, recorded);
  return send(await replay({ strict: true, ...options }), path, sent);
}

test.each([
  ["one text part", CHAT, hi, { messages: [user([{ type: "text", text: "Hi" }])] }],
  [
    "defaults",
    CHAT,
    { ...hi, tools },
    { ...hi, tools, stream: false, n: 1, max_tokens: null, tool_choice: "auto" },
  ],
  ["spacing in arguments", CHAT, called("ab"), called("ab", "ab", '{"b": 2, "a": 1}')],
  ["additions to the last result", MESSAGES, reminded("a", "b"), reminded("b", "a")],
  ["empty instructions", RESPONSES, { input: "Hi" }, { input: "Hi", instructions: "" }],
  ["CRLF", CHAT, { messages: [user("a\nb")] }, { messages: [user("a\r\nb")] }],
  ["renamed ids", CHAT, called("ab"), called("xy")],
  ["swapped ids", CHAT, called("ab"), called("ba")],
  [
    "one message",
    RESPONSES,
    { input: "Hi" },
    { input: [{ type: "message", ...user([{ type: "input_text", text: "Hi" }]) }], stream: false },
  ],
  [
    "text blocks",
    MESSAGES,
    { ...hi, system: "Be kind" },
    { messages: [user([{ type: "text", text: "Hi" }])], system: [{ type: "text", text: "Be kind" }] },
  ],
  [
    "snake_case",
    GEMINI,
    {
      contents: parts("Hi"),
      systemInstruction: { parts: [{ text: "Be kind" }] },
      generationConfig: { maxOutputTokens: 5 },
    },
    {
      contents: parts("Hi"),
      system_instruction: { parts: [{ text: "Be kind" }] },
      generation_config: { max_output_tokens: 5 },
    },
  ],
  [
    "an empty config",
    CONVERSE,
    { messages: [user([{ text: "Hi" }])] },
    { messages: [user([{ text: "Hi" }])], inferenceConfig: {} },
  ],
  ["empty options", OLLAMA, { ...hi, stream: false }, { ...hi, stream: false, options: {}, tools: [] }],
])("%s at %s mean the same, both ways", async (_name, path, one, other) => {
  expect([await answerTo(path, one, other), await answerTo(path, other, one)]).toEqual(["found", "found"]);
});

test.each([
  ["a setting that is no default", CHAT, hi, { ...hi, n: 2 }],
  ["results of each other's calls", CHAT, called("ab"), called("xy", "yx")],
  ["a null in arguments", CHAT, called("ab"), called("ab", "ab", '{"a":1,"b":2,"c":null}')],
  ["spacing in a text", CHAT, { messages: [user('{"a":1}')] }, { messages: [user('{"a": 1}')] }],
  ["spacing inside an argument", CHAT, called("ab", "ab", '{"a":"b c"}'), called("ab", "ab", '{"a":"bc"}')],
  ["CRLF in a stop sequence", CHAT, { ...hi, stop: "\n" }, { ...hi, stop: "\r\n" }],
  [
    "the case of an argument's name",
    GEMINI,
    { contents: [{ role: "model", parts: [{ functionCall: { name: "f", args: { userId: 1 } } }] }] },
    { contents: [{ role: "model", parts: [{ functionCall: { name: "f", args: { user_id: 1 } } }] }] },
  ],
])("%s at %s is another request", async (_name, path, one, other) => {
  expect([await answerTo(path, one, other), await answerTo(path, other, one)]).toEqual([
    expect.stringMatching(MISS),
    expect.stringMatching(MISS),
  ]);
});

test.each([
  ["openai", CHAT, "gpt-4o", { temperature: 1, top_p: 1, parallel_tool_calls: true }, /found/],
  ["anthropic", MESSAGES, "claude-haiku-4-5", { temperature: 1 }, /found/],
  ["openai", CHAT, "Qwen/Qwen3-8B", { temperature: 1 }, MISS],
  ["openai", RESPONSES, "gpt-oss-20b", { top_p: 1 }, MISS],
  ["mistral", CHAT, "gpt-4o", { temperature: 1 }, MISS],
  ["anthropic", MESSAGES, "kimi-k2", { temperature: 1 }, MISS],
])(
  "a maker's default holds only for its own models: %s %s %s",
  async (provider, path, model, set, answer) => {
    const { tape, replay } = await recording(answering("found"), { record: provider });
    const sendTo = async ({ url }, fields) =>
      (await post(`${url}/${provider}${path}`, { model, ...hi, ...fields })).text();
    await sendTo(tape, {});
    expect(await sendTo(await replay({ strict: true }), set)).toMatch(answer);
  },
);

describe.each([
  [
    CHAT,
    (system, name, text) => ({
      messages: [{ role: "system", content: system }, user(text)],
      tools: [{ type: "function", function: { name } }],
    }),
  ],
  [RESPONSES, (instructions, name, input) => ({ instructions, input, tools: [{ type: "function", name }] })],
  [
    RESPONSES,
    (content, name, text) => ({
      input: [{ role: "developer", content }, user(text)],
      tools: [{ type: "function", name }],
    }),
  ],
  [MESSAGES, (system, name, text) => ({ system, messages: [user(text)], tools: [{ name }] })],
  [
    GEMINI,
    (system, name, text) => ({
      system_instruction: { parts: [{ text: system }] },
      contents: parts(text),
      tools: [{ functionDeclarations: [{ name }] }],
    }),
  ],
  [
    CONVERSE,
    (system, name, text) => ({
      system: [{ text: system }],
      messages: [user([{ text }])],
      toolConfig: { tools: [{ toolSpec: { name } }] },
    }),
  ],
  [
    OLLAMA,
    (system, name, text) => ({
      stream: false,
      messages: [{ role: "system", content: system }, user(text)],
      tools: [{ function: { name } }],
    }),
  ],
])("at %s (%#)", (path, bodyOf) => {
  test("ignore takes system and tools, each alone", async () => {
    const { tape, replay } = await recording(answering("found"), { record: providerAt(path) });
    await send(tape, path, bodyOf("Be kind", "add", "Hi"));
    const sent = [
      bodyOf("Be brief", "add", "Hi"),
      bodyOf("Be kind", "sum", "Hi"),
      bodyOf("Be kind", "add", "Bye"),
    ];
    for (const [place, part] of ["system", "tools"].entries()) {
      const again = await replay({ strict: true, match: { ignore: [part] } });
      const answers = await Promise.all(sent.map((body) => send(again, path, body)));
      expect(answers.map((answer) => answer === "found")).toEqual([0, 1, 2].map((index) => index === place));
    }
  });

  test("the nearest of several recordings answers, also if they were recorded under ignore", async () => {
    const match = { ignore: ["system"] };
    const { tape, replay } = await recording(answering("poem", "proof"), { match, record: providerAt(path) });
    for (const system of ["You are a poet who rhymes", "You are a careful logician"])
      await send(tape, path, bodyOf(system, "add", "Go"));
    const again = await replay({ match, strict: true });
    expect(await send(again, path, bodyOf("You are a very careful logician", "add", "Go"))).toBe("proof");
    expect(await send(again, path, bodyOf("You are the poet who rhymes", "add", "Go"))).toBe("poem");
  });
});

test("two recordings that are as near, and answer differently, answer nothing", async () => {
  const bodyOf = (content) => ({ messages: [{ role: "system", content }, user("Go")] });
  const { tape, replay } = await recording(answering("Bonjour", "Hola"));
  for (const language of ["French", "Spanish"]) await send(tape, CHAT, bodyOf(`Speak ${language}`));
  const again = await replay({ match: { ignore: ["system"] } });
  expect(await send(again, CHAT, bodyOf("Speak German"))).toMatch(/equally near/);
});

test("by order, a stream answers a plain request and the reverse, also when strict", async () => {
  const { tape, replay } = await recording((response, { json }) =>
    json.stream ? response.writeHead(200, SSE).end(chatStream("one")) : answering("two")(response),
  );
  await (await chat(tape, ask("First", { stream: true }))).text();
  await send(tape, CHAT, ask("Second"));
  const again = await replay({ strict: true, match: { by: "order" } });
  expect(await send(again, CHAT, ask("Anything"))).toBe("one");
  expect(await (await chat(again, ask("Else", { stream: true }))).text()).toMatch(
    /^data: .*"two".*\[DONE\]/s,
  );
});

test("an upload's temp name does not count, and its content does", async () => {
  const upload = ({ url }, name, content) => {
    const body = new FormData();
    body.set("file", new Blob([content]), name);
    return answerOf(
      fetch(`${url}/openai/v1/files`, { method: "POST", body, headers: { authorization: "Bearer test" } }),
    );
  };
  const { tape, replay } = await recording(answering("found"));
  await upload(tape, "tmp0_oud_qc.jsonl", "a");
  const again = await replay({ strict: true });
  expect(await upload(again, "tmpx7_k2m9q.jsonl", "a")).toBe("found");
  expect(await upload(again, "tmpx7_k2m9q.jsonl", "b")).toMatch(MISS);
  expect(await upload(again, "orders.jsonl", "a")).toMatch(MISS);
});

import OpenAI from "openai";
import { expect, test } from "vitest";
import { ollama } from "../../src/providers/ollama.js";
import { upstreamOf } from "../../src/providers/profile.js";
import { ollamaFor } from "../clients/ollama.js";
import { collect } from "../support/collect.js";
import { readCassettes } from "../support/folders.js";
import { post, tapeFor } from "../support/http.js";
import { said } from "../support/targets.js";

/** Real answers of Ollama 0.24.0 with SmolLM2-135M-Instruct, which release 0.1.0 recorded as a generic provider's. */
const RECORDED = `${import.meta.dirname}/format-1`;
const recordings = readCassettes(RECORDED).map(({ request, takes: [{ frames }] }) => ({
  body: request.body,
  text: frames.map(([, text]) => text).join(""),
}));

const model = "qwen3";
const city = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const linesOf = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test.each(recordings)(
  "a real stream replays, and converts to a plain answer (%#)",
  async ({ body, text }) => {
    const tape = await tapeFor({ cassettes: RECORDED, strict: false });
    expect(await (await post(`${tape.url}/ollama/api/chat`, body)).text()).toBe(text);
    const lines = linesOf(text);
    const content = lines.map(({ message }) => message.content).join("");
    expect(await ollamaFor(tape).chat({ ...body })).toEqual({
      ...lines.at(-1),
      message: { ...lines[0].message, content },
    });
  },
);

test.each(recordings)(
  "our lines have the fields of the real ones, in the same order (%#)",
  async ({ body, text }) => {
    const ours = await post(`${(await tapeFor()).url}/ollama/api/chat`, body);
    const fieldsOf = (stream) =>
      new Set(
        stream
          .trim()
          .split("\n")
          .map((line) => line.match(/"\w+":/g).join("")),
      );
    expect(ours.headers.get("content-type")).toBe("application/x-ndjson");
    expect(fieldsOf(await ours.text())).toEqual(fieldsOf(text));
  },
);

test("a tool loop with thinking runs to an answer", async () => {
  const client = ollamaFor(await tapeFor());
  const tools = [{ type: "function", function: { name: "get_weather", parameters: city } }];
  const messages = said("What is the weather in Oslo?");
  const { message } = await client.chat({ model, messages, tools, think: true });
  expect(message).toMatchObject({
    thinking: expect.any(String),
    tool_calls: [{ function: { name: "get_weather" } }],
  });
  messages.push(message, { role: "tool", tool_name: "get_weather", content: "Sleet" });
  expect((await client.chat({ model, messages, tools })).message.content).toContain("Sleet");
});

test("format gives JSON", async () => {
  const client = ollamaFor(await tapeFor());
  const ask = async (format) =>
    JSON.parse((await client.generate({ model, prompt: "A city", format })).response);
  expect(await ask(city)).toEqual({ city: expect.any(String) });
  expect(await ask("json")).toBeTypeOf("object");
});

test("the calls that an app makes as it starts all work", async () => {
  const tape = await tapeFor();
  const client = ollamaFor(tape);
  expect(await (await fetch(`${tape.url}/ollama`)).text()).toBe("Ollama is running");
  expect((await client.list()).models.map(({ name }) => name)).toEqual(ollama.models);
  expect((await client.show({ model })).capabilities).toContain("tools");
  expect(await collect(client.pull({ model, stream: true }))).toEqual([await client.pull({ model })]);
  expect((await client.generate({ model, prompt: "" })).done_reason).toBe("load");
  expect((await client.chat({ model, keep_alive: 0 })).done_reason).toBe("unload");
});

test("a text has one embedding at all three endpoints", async () => {
  const tape = await tapeFor();
  const client = ollamaFor(tape);
  const { embeddings } = await client.embed({ model, input: ["Sleet", "Sun"] });
  expect(embeddings.map(({ length }) => length)).toEqual([768, 768]);
  expect((await client.embeddings({ model, prompt: "Sleet" })).embedding).toEqual(embeddings[0]);
  const compatible = new OpenAI({ baseURL: `${tape.url}/ollama/v1`, apiKey: "ollama" });
  expect((await compatible.embeddings.create({ model, input: "Sleet" })).data[0].embedding).toEqual(
    embeddings[0],
  );
});

test("each client can read a miss and a refusal", async () => {
  const strict = ollamaFor(await tapeFor({ strict: true }));
  await expect(strict.chat({ model, messages: said("Hi") })).rejects.toThrow(/no cassette or rule/);
  const tape = await tapeFor({ providers: { ollama: { anyModel: false } } });
  const request = { model: "other", messages: said("Hi") };
  await expect(ollamaFor(tape).chat(request)).rejects.toThrow(/^model 'other' not found/);
  const compatible = new OpenAI({ baseURL: `${tape.url}/ollama/v1`, apiKey: "ollama" });
  await expect(compatible.chat.completions.create(request)).rejects.toMatchObject({
    type: "not_found_error",
  });
});

test.each([
  [{ messages: said("Hi") }, "model is required"],
  [{ model, messages: [{ role: "user", content: [{ type: "text", text: "Hi" }] }] }, "messages[0].content"],
  [{ model, messages: [{ tool_calls: [{ function: { arguments: "{}" } }] }] }, "function.arguments"],
  [{ model, messages: said("Hi"), think: "hard" }, "think"],
  [{ model, messages: 5 }, "messages"],
])("%j is refused", async (body, named) => {
  const response = await post(`${(await tapeFor()).url}/ollama/api/chat`, body);
  expect([response.status, await response.json()]).toEqual([400, { error: expect.stringContaining(named) }]);
});

test.each([
  [undefined, "http://127.0.0.1:11434"],
  [":8080", "http://127.0.0.1:8080"],
  ["gpu.test", "http://gpu.test:11434"],
  ["[::1]:8080/path", "http://[::1]:8080/path"],
  ["https://gpu.test", "https://gpu.test"],
])("with OLLAMA_HOST %s the upstream is %s", (OLLAMA_HOST, upstream) => {
  expect(upstreamOf(ollama, { OLLAMA_HOST })).toBe(upstream);
});

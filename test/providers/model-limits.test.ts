import { expect, test } from "vitest";
import { ask, post, tapeFor } from "../support/http.js";

const contents = [{ parts: [{ text: "Hi" }] }];
const gemini = (model) => `gemini/v1beta/models/${model}:generateContent`;
const declaring = (parameters) => ({
  contents,
  tools: [{ functionDeclarations: [{ name: "f", parameters }] }],
});
const withProperty = (a) => declaring({ type: "object", properties: { a } });
const JSON_AND_TOOLS = {
  ...declaring(undefined),
  generationConfig: { responseMimeType: "application/json" },
};

const CONVERSE = "bedrock/model/m/converse";
const holding = (block) => ({ messages: [{ role: "user", content: [{ text: "Hi" }, block] }] });
const source = { bytes: "AA==" };
const documentNamed = (name) => holding({ document: { format: "pdf", name, source } });

const CHAT = "openai/v1/chat/completions";
const RESPONSES = "openai/v1/responses";
const tools = [{ type: "function", function: { name: "f" } }];
const result = { role: "function", name: "f", content: "1" };

async function send(path, body) {
  const response = await post(`${(await tapeFor()).url}/${path}`, body);
  return { status: response.status, text: await response.text() };
}

test.each([
  ['Unknown name \\"exclusiveMinimum', gemini("gemini-2.5-flash"), withProperty({ exclusiveMinimum: 0 })],
  ["cannot start list", gemini("gemini-2.5-flash"), withProperty({ type: ["string", "null"] })],
  ["Function calling with a response mime type", gemini("gemini-2.5-flash"), JSON_AND_TOOLS],
  ["image.format", CONVERSE, holding({ image: { format: "jpg", source } })],
  ["image.source", CONVERSE, holding({ image: { format: "png", source: {} } })],
  ["document file name", CONVERSE, documentNamed("a.pdf")],
  ["document file name", CONVERSE, documentNamed("a  b")],
  ["document.name", CONVERSE, documentNamed(undefined)],
  ["exactly one key", CONVERSE, holding({})],
  ["exactly one key", CONVERSE, holding({ text: "a", cachePoint: { type: "default" } })],
  ["does not support 'minimal'", CHAT, ask("Hi", { model: "o4-mini", reasoning_effort: "minimal" })],
  ["does not support 'max'", CHAT, ask("Hi", { model: "gpt-5", reasoning_effort: "max" })],
  ["does not support 'low'", CHAT, ask("Hi", { model: "o3", verbosity: "low" })],
  ["'parallel_tool_calls' is not", CHAT, ask("Hi", { model: "o3-mini", tools, parallel_tool_calls: false })],
  ["does not support 'function'", CHAT, { model: "o3", messages: [result] }],
  [
    "does not support 'none'",
    RESPONSES,
    { model: "gpt-5-codex", input: "Hi", reasoning: { effort: "none" } },
  ],
  [
    "cannot be used with",
    RESPONSES,
    { model: "gpt-5", input: "Hi", reasoning: { effort: "minimal" }, tools: [{ type: "web_search" }] },
  ],
])("a refusal says %s", async (words, path, body) => {
  expect(await send(path, body)).toEqual({ status: 400, text: expect.stringContaining(words) });
});

test.each([
  [gemini("gemini-3-pro-preview"), JSON_AND_TOOLS],
  [gemini("gemini-flash-latest"), JSON_AND_TOOLS],
  [CONVERSE, documentNamed("Report (2026) [draft]-1_a")],
  [CHAT, ask("Hi", { model: "gpt-5", reasoning_effort: "minimal" })],
  [CHAT, { model: "gpt-4o", messages: [result] }],
  ["vertex/v1/projects/p/locations/l/publishers/anthropic/models/count-tokens:rawPredict", ask("Hi")],
])("%s accepts what is near to those (%#)", async (path, body) => {
  expect(await send(path, body)).toMatchObject({ status: 200 });
});

test("a JSON Schema for Gemini may name its types in capitals", async () => {
  const responseJsonSchema = {
    type: "OBJECT",
    properties: { type: { type: "INTEGER" } },
    required: ["type"],
  };
  const generationConfig = { responseMimeType: "application/json", responseJsonSchema };
  const { candidates } = JSON.parse(
    (await send(gemini("gemini-2.5-flash"), { contents, generationConfig })).text,
  );
  expect(JSON.parse(candidates[0].content.parts[0].text)).toEqual({ type: expect.any(Number) });
});

test.each([
  ["gemini-2.5-flash", {}, true],
  ["gemini-3-pro-preview", {}, true],
  ["gemini-flash-latest", {}, true],
  ["gemini-2.5-flash", { thinkingBudget: 0 }, false],
  ["gemini-2.5-flash-lite", {}, false],
  ["gemini-2.5-flash-lite", { thinkingBudget: 512 }, true],
  ["gemini-2.0-flash", {}, false],
])("%s with %j thinks out of sight: %s", async (model, thinkingConfig, thinks) => {
  const { text } = await send(gemini(model), { contents, generationConfig: { thinkingConfig } });
  expect([text.includes("thoughtsTokenCount"), text.includes('"thought"')]).toEqual([thinks, false]);
});

test.each([
  ["qwen3", undefined, true],
  ["qwen3", false, false],
  ["llama3.2", undefined, false],
])("Ollama's %s with think: %s thinks: %s", async (model, think, thinks) => {
  const { text } = await send("ollama/api/chat", ask("Hi", { model, think }));
  expect(text.includes('"thinking"')).toBe(thinks);
});

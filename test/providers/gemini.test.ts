import { Type } from "@google/genai";
import { describe, expect, test } from "vitest";
import { upstreamOf } from "../../src/providers/profile.js";
import { vertex } from "../../src/providers/vertex.js";
import { genaiFor } from "../clients/genai.js";
import { post, tapeFor } from "../support/http.js";
import { recording } from "../support/recording.js";
import { QUESTION, sharedTape } from "../support/targets.js";
import { JSON_TYPE, SSE } from "../support/upstream.js";
import { exchange } from "../support/wire.js";

const shared = sharedTape();
const MODEL = "/v1beta/models/gemini-2.5-flash";
const user = (...parts) => ({ role: "user", parts });
const HELLO = { contents: [user({ text: "Hello" })] };
const generate = (body, path = `${MODEL}:generateContent`) =>
  exchange(`${shared.tape.url}/gemini${path}`, body);
const city = { type: Type.OBJECT, properties: { city: { type: Type.STRING } }, required: ["city"] };
const tools = [{ functionDeclarations: [{ name: "get_weather", parameters: city }] }];

describe.each(["gemini", "vertex"])("%s through the official SDK", (provider) => {
  const sdk = () => genaiFor(shared.tape, provider);

  test.each(["gemini-2.5-flash", "gemini-3-flash-preview"])(
    "a streamed chat with %s uses a tool",
    async (model) => {
      const chat = sdk().chats.create({
        model,
        config: { tools, thinkingConfig: { includeThoughts: true } },
      });
      const calls = [];
      for await (const chunk of await chat.sendMessageStream({ message: QUESTION }))
        calls.push(...(chunk.functionCalls ?? []));
      expect(calls).toMatchObject([{ name: "get_weather", args: { city: "Oslo" } }]);
      const functionResponse = { id: calls[0].id, name: "get_weather", response: { output: "Sleet" } };
      expect((await chat.sendMessage({ message: { functionResponse } })).text).toContain("Sleet");
    },
  );

  test("structured output follows Google's own kind of schema", async () => {
    const items = { type: Type.INTEGER, format: "enum", enum: ["7"] };
    const responseSchema = { type: Type.ARRAY, items, minItems: "4", maxItems: "4" };
    const config = { responseMimeType: "application/json", responseSchema };
    const { text } = await sdk().models.generateContent({
      model: "gemini-2.5-flash",
      contents: "Hi",
      config,
    });
    expect(JSON.parse(text)).toEqual([7, 7, 7, 7]);
  });

  test("countTokens agrees with the usage of an answer", async () => {
    const request = { model: "gemini-2.5-flash", contents: QUESTION };
    const { usageMetadata } = await sdk().models.generateContent(request);
    expect((await sdk().models.countTokens(request)).totalTokens).toBe(usageMetadata.promptTokenCount);
  });

  test.each([
    ["gemini-embedding-001", ["one", "two"], undefined, 3072],
    ["gemini-embedding-2", ["one"], 8, 8],
  ])("%s embeds %j", async (model, contents, outputDimensionality, size) => {
    const { embeddings } = await sdk().models.embedContent({
      model,
      contents,
      config: { outputDimensionality },
    });
    expect(embeddings.map(({ values }) => values.length)).toEqual(contents.map(() => size));
  });

  test("models are listed, and found", async () => {
    expect((await sdk().models.list()).page[0].name).toMatch(/models\/gemini-2.5-flash$/);
    expect((await sdk().models.get({ model: "gemini-x" })).name).toMatch(/models\/gemini-x$/);
  });

  test.each(["generateContent", "generateContentStream"])(
    "filter at 0 blocks the prompt in %s",
    async (method) => {
      shared.tape.fail({ type: "filter", after: 0 });
      const result = await sdk().models[method]({ model: "gemini-2.5-flash", contents: "Hi" });
      const { promptFeedback, candidates } = result.next ? (await result.next()).value : result;
      expect([promptFeedback.blockReason, candidates]).toEqual(["SAFETY", undefined]);
    },
  );
});

test("without alt=sse a stream is one JSON array, and several candidates share its chunks", async () => {
  shared.tape.reply({ chunks: ["One ", "two"] });
  const { json } = await generate(
    { ...HELLO, generationConfig: { candidateCount: 2 } },
    `${MODEL}:streamGenerateContent`,
  );
  expect(json.map(({ candidates }) => candidates.map(({ content }) => content.parts[0].text))).toEqual([
    ["One ", "One "],
    ["two", "two"],
  ]);
});

test("an error ends a JSON array as its last element", async () => {
  shared.tape.fail({ type: "error", after: 1, errorType: "RESOURCE_EXHAUSTED" });
  const { json } = await generate(HELLO, `${MODEL}:streamGenerateContent`);
  expect(json).toMatchObject([{ candidates: [{}] }, { error: { code: 429, status: "RESOURCE_EXHAUSTED" } }]);
});

test("names in snake case, bare objects for lists and a key in the query are read", async () => {
  shared.tape.reply({ system: "terse", prompt: "Hi" }, "A long answer that is cut");
  const body = {
    system_instruction: { parts: { text: "Be terse" } },
    contents: { parts: { text: "Hi" } },
    generation_config: { max_output_tokens: "2" },
  };
  const response = await post(`${shared.tape.url}/gemini${MODEL}:generateContent?key=any`, body, {
    headers: { authorization: "" },
  });
  expect((await response.json()).candidates).toMatchObject([
    { content: { parts: [{ text: expect.stringMatching(/^A/) }] }, finishReason: "MAX_TOKENS" },
  ]);
});

test("text/x.enum gives a bare value, and a type may be a number", async () => {
  const generationConfig = { responseMimeType: "text/x.enum", responseSchema: { type: 1, enum: ["brass"] } };
  expect((await generate({ ...HELLO, generationConfig })).json.candidates[0].content.parts).toEqual([
    { text: "brass" },
  ]);
});

test("a call whose arguments are not JSON is a MALFORMED_FUNCTION_CALL", async () => {
  shared.tape.reply({ toolCalls: [{ name: "f", arguments: "{" }] });
  expect((await generate(HELLO)).json.candidates[0].finishReason).toBe("MALFORMED_FUNCTION_CALL");
});

const call = { functionCall: { name: "f", args: {} } };
const result = { functionResponse: { name: "f", response: {} } };
const afterCalls = (calls, ...later) => ({
  contents: [...HELLO.contents, { role: "model", parts: calls }, user(result), ...later],
});

test.each([
  [{}, "contents is not specified"],
  [{ contents: "Hi" }, "Invalid value at 'contents'"],
  [{ contents: [{ role: "system", parts: [{ text: "Hi" }] }] }, "valid role"],
  [{ contents: [user()] }, "contents[0].parts"],
  [{ contents: [user({})] }, "parts[0].data"],
  [{ ...HELLO, generationConfig: { temperature: 3 } }, "temperature"],
  [{ ...HELLO, generationConfig: { candidateCount: 1e9 } }, "candidate_count"],
  [{ ...HELLO, tools: [{ functionDeclarations: [{ name: "a b" }] }] }, "Invalid function name"],
  [
    { ...HELLO, tools: [{ functionDeclarations: [{ name: "f", parameters: { items: { const: 1 } } }] }] },
    `"const" at 'tools[0].function_declarations[0].parameters.items'`,
  ],
  [afterCalls([call, call]), "number of function response parts"],
  [afterCalls([{ text: "Hi" }]), "immediately after a function call"],
  ["{", "JSON"],
])("a bad request gets Google's error (%#)", async (body, message) => {
  expect((await generate(body)).json).toEqual({
    error: { code: 400, message: expect.stringContaining(message), status: "INVALID_ARGUMENT" },
  });
});

test("Gemini 3 wants the signatures of this turn's calls back", async () => {
  const send = (body) => generate(body, "/v1beta/models/gemini-3-flash-preview:generateContent");
  expect((await send(afterCalls([call]))).json.error.message).toContain("missing a thought_signature");
  expect(
    (await send(afterCalls([{ ...call, thoughtSignature: "skip_thought_signature_validator" }]))).status,
  ).toBe(200);
  expect((await send(afterCalls([call], user({ text: "Thanks" })))).status).toBe(200);
  expect((await generate(afterCalls([call]))).status).toBe(200);
});

test("a missing key, an unknown path and a rate limit get Google's errors", async () => {
  const tape = await tapeFor({ rateLimit: { requests: 0 } });
  const errorOf = async (path, key) => (await exchange(`${tape.url}/gemini${path}`, HELLO, key)).json.error;
  expect(await errorOf(`${MODEL}:generateContent`, "")).toMatchObject({
    code: 403,
    status: "PERMISSION_DENIED",
  });
  expect(await errorOf(`${MODEL}:other`)).toMatchObject({ code: 404, status: "NOT_FOUND" });
  expect(await errorOf(`${MODEL}:generateContent`)).toMatchObject({
    code: 429,
    status: "RESOURCE_EXHAUSTED",
    details: [{ retryDelay: expect.stringMatching(/^\d+s$/) }],
  });
});

test("Vertex AI serves Anthropic's models", async () => {
  const path =
    "/v1/projects/p/locations/us-east5/publishers/anthropic/models/claude-sonnet-4-5@20250929:streamRawPredict";
  const body = {
    anthropic_version: "vertex-2023-10-16",
    max_tokens: 50,
    stream: true,
    messages: [{ role: "user", content: "Hi" }],
  };
  expect((await exchange(`${shared.tape.url}/vertex${path}`, body)).names.at(-1)).toBe("message_stop");
});

describe("recording", () => {
  const answer = (response) => response.writeHead(200, JSON_TYPE).end("{}");

  test.each([
    [
      "gemini",
      { GEMINI_API_KEY: "own" },
      "",
      { "x-goog-api-key": "stand-in" },
      { headers: { "x-goog-api-key": "own" } },
    ],
    ["gemini", { GEMINI_API_KEY: "own" }, "?key=stand-in", {}, { url: "/any?key=own" }],
    ["gemini", {}, "?key=apps", {}, { url: "/any?key=apps" }],
    [
      "vertex",
      { VERTEX_ACCESS_TOKEN: "own" },
      "",
      { "x-goog-api-key": "stand-in" },
      { headers: { authorization: "Bearer own" } },
    ],
    ["vertex", {}, "", { authorization: "Bearer apps" }, { headers: { authorization: "Bearer apps" } }],
    [
      "azure",
      { AZURE_OPENAI_API_KEY: "own" },
      "",
      { authorization: "Bearer stand-in" },
      { headers: { "api-key": "own" } },
    ],
  ])("%s with %j sends the right credential (%#)", async (record, env, query, headers, sent) => {
    const { tape, upstream } = await recording(answer, { record, env });
    await fetch(`${tape.url}/${record}/any${query}`, { method: "POST", headers, body: "{}" });
    expect(upstream.requests).toMatchObject([sent]);
    expect(JSON.stringify([upstream.requests[0].url, upstream.requests[0].headers])).not.toContain(
      "stand-in",
    );
  });

  test.each([
    ["europe-west4", "europe-west4-aiplatform.googleapis.com"],
    ["eu", "aiplatform.eu.rep.googleapis.com"],
    ["global", "aiplatform.googleapis.com"],
    ["example.com#", "aiplatform.googleapis.com"],
  ])("the location %s is served by %s", (location, host) => {
    const target = `/v1/projects/p/locations/${location}/publishers/google/models/m:generateContent`;
    expect(upstreamOf(vertex, {}, { target, headers: {} })).toBe(`https://${host}`);
  });

  test("an error with no `data:` before it counts as the stream's last event", async () => {
    const body =
      'data: {"candidates": [{"content": {"parts": [{"text": "Hi"}]}}]}\r\n\r\n{\n  "error": {\n    "code": 503\n  }\n}\n';
    const { tape } = await recording((response) => response.writeHead(200, SSE).end(body), {
      record: "gemini",
    });
    expect(await (await post(`${tape.url}/gemini${MODEL}:streamGenerateContent?alt=sse`, HELLO)).text()).toBe(
      body,
    );
    expect((await tape.requests[0].ended).events).toBe(2);
  });
});

test.each([
  [`/gemini${MODEL}:streamGenerateContent?alt=sse`, HELLO, /^data: .*"Made ".*\r\n\r\ndata: .*"up."/],
  [`/gemini${MODEL}:streamGenerateContent`, HELLO, /^\[.*"Made ".*"up.".*\]$/s],
  [`/gemini${MODEL}:generateContent?key=another`, HELLO, /^{.*"Made up."/],
  [
    "/vertex/v1/projects/example/locations/global/publishers/google/models/gemini-2.5-flash:generateContent",
    HELLO,
    /Made up./,
  ],
  [
    "/azure/openai/deployments/prod/chat/completions?api-version=2024-10-21",
    { messages: [{ role: "user", content: "Hello" }] },
    /Made up./,
  ],
])("a format 1 cassette of a generic provider replays: %s", async (target, body, text) => {
  const tape = await tapeFor({ cassettes: "test/fixtures/generic-cloud" });
  const response = await post(tape.url + target, body, { headers: { authorization: "" } });
  expect([response.headers.get("x-tokentape-source"), await response.text()]).toEqual([
    "cassette",
    expect.stringMatching(text),
  ]);
});

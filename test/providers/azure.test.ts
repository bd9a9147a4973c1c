import { expect, test } from "vitest";
import { scratchFolder } from "../support/folders.js";
import { tapeFor } from "../support/http.js";
import { said, sharedTape } from "../support/targets.js";
import { JSON_TYPE, startUpstream } from "../support/upstream.js";
import { exchange } from "../support/wire.js";

const shared = sharedTape();
const CHAT = "/openai/deployments/prod/chat/completions?api-version=2024-10-21";
const chat = (fields, tape = shared.tape, key = undefined) =>
  exchange(`${tape.url}/azure${CHAT}`, { messages: said("Hi"), ...fields }, key);
const filtered = {
  finish_reason: "content_filter",
  content_filter_results: { violence: { filtered: true } },
};

test("the deployment is the model, and an answer has the filter's verdicts", async () => {
  shared.tape.reply({ model: "prod" }, "Yes");
  expect((await chat({ model: "other" })).json).toMatchObject({
    prompt_filter_results: [{ prompt_index: 0 }],
    choices: [{ message: { content: "Yes" }, content_filter_results: { hate: { severity: "safe" } } }],
  });
});

test("a stream opens with an empty chunk, and text that looks like a chunk stays text", async () => {
  const text = '"choices":[{"finish_reason":"content_filter"';
  shared.tape.reply({ chunks: [text] });
  const { events } = await chat({ stream: true });
  expect(events[0]).toMatchObject({ id: "", choices: [], prompt_filter_results: [{}] });
  expect([events[2].choices[0].delta, events[2].choices[0].content_filter_results]).toEqual([
    { content: text },
    {},
  ]);
});

test("a filtered answer says which category stopped it", async () => {
  shared.tape.fail("filter");
  expect((await chat({ stream: true })).events.at(-1).choices).toMatchObject([filtered]);
  shared.tape.fail("filter");
  expect((await chat({})).json.choices).toMatchObject([filtered]);
});

test("a filtered prompt is a 400 with Azure's inner error", async () => {
  shared.tape.fail({ type: "status", status: 400, code: "content_filter", message: "Filtered" });
  expect((await chat({})).json.error).toMatchObject({
    message: "Filtered",
    param: "prompt",
    code: "content_filter",
    innererror: { code: "ResponsibleAIPolicyViolation" },
  });
});

test.each([
  [{}, "", 401, "401"],
  [{ providers: { azure: { anyModel: false } } }, "key", 404, "DeploymentNotFound"],
  [{ rateLimit: { requests: 0 } }, "key", 429, "RateLimitReached"],
])("the gateway's errors have only a code and a message (%#)", async (options, key, status, code) => {
  const response = await chat({}, await tapeFor(options), key);
  expect([response.status, response.json]).toEqual([
    status,
    { error: { code, message: expect.any(String) } },
  ]);
});

test.each([
  ["/openai/deployments/any/embeddings", { input: "Hi" }, "list"],
  ["/openai/deployments/any/completions", { prompt: "Hi" }, "text_completion"],
  ["/openai/v1/embeddings", { model: "any", input: "Hi" }, "list"],
  ["/openai/v1/responses", { model: "any", input: "Hi" }, "response"],
  // A deployment's name says nothing about what its model refuses.
  [
    "/openai/deployments/gpt-5/chat/completions",
    { messages: said("Hi"), temperature: 0, max_tokens: 9 },
    "chat.completion",
  ],
])("%s answers", async (path, body, object) => {
  expect((await exchange(`${shared.tape.url}/azure${path}`, body)).json).toMatchObject({ object });
});

test("the recorder's AZURE_OPENAI_ENDPOINT is the upstream", async () => {
  const upstream = await startUpstream((response) => response.writeHead(200, JSON_TYPE).end("{}"));
  const env = { AZURE_OPENAI_ENDPOINT: `${upstream.url}/` };
  await chat({}, await tapeFor({ cassettes: scratchFolder(), record: "azure", env }));
  expect(upstream.requests).toMatchObject([{ url: CHAT }]);
});

import { expect, test } from "vitest";
import { exchanges, hasCorpus } from "../support/corpus.js";
import { anthropicFor, openaiFor, QUESTION, said, sharedTape } from "../support/targets.js";
import { exchange, refusalOf } from "../support/wire.js";

const shared = sharedTape();
const openai = () => openaiFor(shared.tape, "openai");
const anthropic = () => anthropicFor(shared.tape, "anthropic");

test.skipIf(!hasCorpus).each([true, false])(
  "every request that OpenAI or Anthropic accepted gets a 200, with anyField: %s",
  async (anyField) => {
    shared.tape.configure({ providers: { openai: { anyField }, anthropic: { anyField } } });
    const providers = { "api.openai.com": "openai", "api.anthropic.com": "anthropic" };
    const accepted = exchanges.filter(({ host, response }) => providers[host] && response.status === 200);
    expect(accepted.length).toBeGreaterThan(50);
    for (const { id, host, request } of accepted) {
      // A request that continues a stored response needs that response first.
      const earlier = exchanges.find(({ response }) =>
        response.body.includes(`"id": "${request.body?.previous_response_id}"`),
      );
      if (earlier) {
        shared.tape.script([{ http: { body: JSON.parse(earlier.response.body) } }]);
        await openai().responses.create(earlier.request.body);
      }
      const response = await fetch(`${shared.tape.url}/${providers[host]}${request.path}`, {
        method: request.method,
        headers: {
          "content-type": "application/json",
          "x-api-key": "test",
          "anthropic-version": "2023-06-01",
        },
        body: request.method === "GET" ? undefined : JSON.stringify(request.body),
      });
      expect(response.status, `${id}: ${await response.text()}`).toBe(200);
    }
  },
);

test("models are listed and retrieved through each SDK", async () => {
  for (const [client, known] of [
    [openai(), "gpt-5"],
    [anthropic(), "claude-haiku-4-5"],
  ]) {
    const ids = [];
    for await (const { id } of client.models.list()) ids.push(id);
    expect(ids).toContain(known);
    expect((await client.models.retrieve("ft:org/any name")).id).toBe("ft:org/any name");
  }
});

test("embeddings are the same in the SDK's default base64 as in floats", async () => {
  const request = { model: "text-embedding-3-small", input: ["red wine", "red wine list", "tides"] };
  const vectors = (await openai().embeddings.create(request)).data.map(({ embedding }) => [...embedding]);
  expect(shared.tape.requests[0].request.body.encoding_format).toBe("base64");
  const { data } = await openai().embeddings.create({ ...request, encoding_format: "float" });
  const likeness = (one, other) => one.reduce((sum, value, index) => sum + value * other[index], 0);
  expect(vectors[0]).toHaveLength(1536);
  expect(likeness(vectors[0], data[0].embedding)).toBeCloseTo(1, 5);
  expect(likeness(vectors[0], vectors[1])).toBeGreaterThan(likeness(vectors[0], vectors[2]) + 0.3);
  await expect(openai().embeddings.create({ ...request, input: "" })).rejects.toMatchObject({
    param: "input",
  });
});

test("count_tokens agrees with the usage of the same request", async () => {
  const tools = [{ name: "forecast", input_schema: { type: "object" } }];
  const request = { model: "claude-any", system: "Be brief.", messages: said(QUESTION), tools };
  const { usage } = await anthropic().messages.create({ ...request, max_tokens: 100 });
  expect(await anthropic().messages.countTokens(request)).toEqual({ input_tokens: usage.input_tokens });
  await expect(anthropic().messages.countTokens({ model: "m" })).rejects.toThrow("messages: Field required");
});

test("Completions can be given OpenAI's default limit of 16 tokens", async () => {
  const complete = () => openai().completions.create({ model: "gpt-3.5-turbo-instruct", prompt: QUESTION });
  expect((await complete()).choices[0].finish_reason).toBe("stop");
  shared.tape.configure({ providers: { openai: { defaultCompletionTokens: 16 } } });
  expect(await complete()).toMatchObject({
    choices: [{ finish_reason: "length" }],
    usage: { completion_tokens: 16 },
  });
});

test("a loop that continues by previous_response_id ends", async () => {
  shared.tape.reply({ toolCalls: [{ name: "forecast" }] });
  const request = { model: "gpt-5", tools: [{ type: "function", name: "forecast" }] };
  const { id, output } = await openai().responses.create({ ...request, input: QUESTION });
  const input = [{ type: "function_call_output", call_id: output[0].call_id, output: "Sleet" }];
  const answer = await openai().responses.create({ ...request, previous_response_id: id, input });
  expect(answer.output_text).toContain("Sleet");
});

test("any model and unknown fields pass, and what is plainly invalid does not", async () => {
  const send = (path, fields) => exchange(shared.tape.url + path, { model: "new", novelty: 1, ...fields });
  const chat = (messages) => send("/openai/v1/chat/completions", { messages });
  const messages = (fields) => send("/anthropic/v1/messages", { messages: said("Hi"), ...fields });
  expect([(await chat(said("Hi"))).status, (await messages({ max_tokens: 9 })).status]).toEqual([200, 200]);
  expect(await chat([])).toMatchObject(refusalOf("messages"));
  expect(await chat([{ role: "tool", tool_call_id: "a", content: "" }])).toMatchObject(
    refusalOf("messages.[0].role"),
  );
  expect((await messages({})).json).toMatchObject({
    type: "error",
    error: { type: "invalid_request_error", message: "max_tokens: Field required" },
  });
});

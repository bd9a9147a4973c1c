import { embedMany, generateText, rerank, streamText } from "ai";
import { describe, expect, test } from "vitest";
import { invokeWith } from "../clients/bedrock.js";
import { cohereFor } from "../clients/cohere.js";
import { gatewayFor } from "../clients/gateway.js";
import { clientOf } from "../reach/support.js";
import { collect } from "../support/collect.js";
import { scratchFolder } from "../support/folders.js";
import { answerOf, ask, post, tapeFor } from "../support/http.js";
import { answering, recording } from "../support/recording.js";
import { said } from "../support/targets.js";

const json = async (pending) => (await pending).json();
const DOCUMENTS = ["Paris is in France", "Rails is a Ruby framework", "Ruby is a programming language"];

describe("a host", () => {
  test.each([
    ["openrouter", "openrouter.ai/api/v1"],
    ["mistral", "api.mistral.ai/v1"],
    ["xai", "api.x.ai/v1"],
    ["deepseek", "api.deepseek.com"],
    ["groq", "api.groq.com/openai/v1"],
    ["together", "api.together.xyz/v1"],
    ["perplexity", "api.perplexity.ai"],
    ["huggingface", "router.huggingface.co/v1"],
    ["vercel", "ai-gateway.vercel.sh/v1"],
    ["cerebras", "api.cerebras.ai/v1"],
    ["zai", "api.z.ai/api/paas/v4"],
    ["cohere", "api.cohere.ai/compatibility/v1"],
    ["ollama", "ollama.com/v1"],
    ["bedrock", "bedrock-mantle.us-east-1.api.aws/v1"],
    ["azure", "acme.services.ai.azure.com//openai/deployments/mine"],
  ])("%s is answered by its name, and by the proxy for %s", async (provider, url) => {
    const tape = (await tapeFor({ proxy: true })).reply({ provider }, "Here");
    const path = `${url.replace(/^[^/]+/, "")}/chat/completions`;
    expect(await answerOf(post(`${tape.url}/${provider}${path}`, ask("Hi")))).toBe("Here");
    expect(await answerOf((await clientOf(tape))(`https://${url}/chat/completions`))).toBe("Here");
  });

  test("replays what was recorded under its name as a generic provider", async () => {
    const providers = { groq: { routes: {} } };
    const { tape, replay } = await recording(answering("Recorded"), { record: "groq", providers });
    await answerOf(post(`${tape.url}/groq/v1/chat/completions`, ask("Hi")));
    expect(await answerOf(post(`${(await replay()).url}/groq/v1/chat/completions`, ask("Hi")))).toBe(
      "Recorded",
    );
  });

  test("yields to the user's own profile of its name", async () => {
    const tape = await tapeFor({ providers: { groq: { extends: "anthropic" } } });
    expect((await post(`${tape.url}/groq/openai/v1/responses`, { model: "m", input: "Hi" })).status).toBe(
      404,
    );
    expect((await json(post(`${tape.url}/groq/v1/messages`, ask("Hi", { max_tokens: 9 })))).type).toBe(
      "message",
    );
  });

  test("Mistral takes tool_choice any and a tool with no type, and its ids have nine characters", async () => {
    const tools = [{ function: { name: "f", parameters: { type: "object" } } }];
    const request = ask("Hi", { tools, tool_choice: "any" });
    const { choices } = await json(post(`${(await tapeFor()).url}/mistral/v1/chat/completions`, request));
    expect(choices[0].message.tool_calls[0].id).toMatch(/^[a-zA-Z\d]{9}$/);
  });

  test.each(["openai/v1/traces/ingest", "cerebras/v1/tcp_warming"])(
    "%s is no miss, and is not recorded",
    async (path) => {
      const { tape, upstream } = await recording(answering("no"), {
        record: path.split("/")[0],
        strict: true,
      });
      const method = path.includes("traces") ? {} : { method: "GET", body: undefined };
      expect((await post(`${tape.url}/${path}`, { data: [] }, method)).ok).toBe(true);
      expect(upstream.requests).toEqual([]);
    },
  );
});

test.each([
  "cohere/v1/rerank",
  "cohere/v2/rerank",
  "voyage/v1/rerank",
  "together/v1/rerank",
  "openrouter/api/v1/rerank",
  "azure/providers/cohere/v2/rerank",
  "bedrock/model/cohere.rerank-v3-5:0/invoke",
])("%s puts the documents in the order of their words", async (path) => {
  const request = { model: "r", query: "the Ruby language", documents: DOCUMENTS };
  const { data, results = data } = await json(post(`${(await tapeFor()).url}/${path}`, request));
  expect(results.map(({ index }) => index)).toEqual([2, 1, 0]);
});

describe("Cohere", () => {
  test("cites the request's documents, streamed or plain", async () => {
    const client = cohereFor(await tapeFor());
    const documents = [{ id: "met", data: { title: "Forecast", text: "Oslo has sleet today." } }];
    const request = { model: "command-a-03-2025", messages: said("Weather in Oslo?"), documents };
    const { content, citations } = (await client.chat(request)).message;
    expect(citations[0]).toMatchObject({
      text: content[0].text.slice(citations[0].start, citations[0].end),
      sources: [{ id: "met", document: { title: "Forecast" } }],
    });
    const events = await collect(await client.chatStream(request));
    expect(
      events.flatMap(({ type, delta }) => (type === "citation-start" ? delta.message.citations : [])),
    ).toEqual(citations);
  });

  test("embeds in each type that is asked for", async () => {
    const request = { model: "embed-v4.0", texts: ["a"], inputType: "search_query", outputDimension: 256 };
    const { embeddings } = await cohereFor(await tapeFor()).embed({
      ...request,
      embeddingTypes: ["float", "ubinary"],
    });
    expect([embeddings.float[0].length, embeddings.ubinary[0].length]).toEqual([256, 32]);
  });
});

describe("the AI SDK's gateway", () => {
  test("embeds and reranks", async () => {
    const gateway = gatewayFor(await tapeFor());
    const { embeddings } = await embedMany({ model: gateway.embeddingModel("a/b"), values: ["a", "b"] });
    const { ranking } = await rerank({
      model: gateway.rerankingModel("a/b"),
      query: "France",
      documents: DOCUMENTS,
    });
    expect([embeddings.length, ranking[0].originalIndex]).toEqual([2, 0]);
  });

  test("is recorded by the model in its header, which goes upstream as it came", async () => {
    const live = (await tapeFor()).reply({ model: "a/one" }, "One").reply("Two");
    const cassettes = scratchFolder();
    const env = { AI_GATEWAY_API_KEY: "key" };
    const tape = await tapeFor({ cassettes, record: "vercel", upstream: `${live.url}/vercel`, env });
    const textOf = async (server, model, call = generateText) =>
      (await call({ model: gatewayFor(server)(model), prompt: "Hi" })).text;
    expect([await textOf(tape, "a/one"), await textOf(tape, "a/two", streamText)]).toEqual(["One", "Two"]);
    await tape.close();
    const replay = await tapeFor({ cassettes, strict: false });
    expect([await textOf(replay, "a/two"), await textOf(replay, "a/one", streamText)]).toEqual([
      "Two",
      "One",
    ]);
    expect(replay.requests.map(({ source }) => source)).not.toContain("generated");
  });
});

describe("Bedrock", () => {
  test.each([
    ["meta.llama3-1-70b-instruct-v1:0", { prompt: "Hi" }, (body) => body.generation],
    ["mistral.mistral-7b-instruct-v0:2", { prompt: "Hi" }, (body) => body.outputs[0].text],
    ["us.deepseek.r1-v1:0", { prompt: "Hi" }, (body) => body.choices[0].text],
    ["anthropic.claude-v2", { prompt: "Hi", max_tokens_to_sample: 99 }, (body) => body.completion],
    ["cohere.command-r-v1:0", { message: "Hi" }, (body) => body.text],
    ["cohere.command-text-v14", { prompt: "Hi" }, (body) => (body.generations?.[0] ?? body).text],
    [
      "qwen.qwen3-32b-v1:0",
      { messages: said("Hi") },
      ({ choices: [one] }) => (one.message ?? one.delta).content,
    ],
  ])("invokes %s in its own format", async (model, request, textIn) => {
    const tape = (await tapeFor()).reply("Hi", 'Sleet, "they" say.');
    const events = await collect(await invokeWith(tape, model, true, request));
    expect(events.map(textIn).join("")).toBe('Sleet, "they" say.');
    expect(events.at(-1)["amazon-bedrock-invocationMetrics"].outputTokenCount).toBeGreaterThan(0);
    expect(textIn(await invokeWith(tape, model, false, request))).toBe('Sleet, "they" say.');
  });

  test.each([
    [
      "amazon.titan-embed-text-v2:0",
      { inputText: "a", dimensions: 256 },
      (body) => body.embeddingsByType.float,
      256,
    ],
    [
      "cohere.embed-english-v3",
      { texts: ["a"], input_type: "search_query" },
      (body) => body.embeddings[0],
      1024,
    ],
    [
      "us.cohere.embed-v4:0",
      { texts: ["a"], input_type: "search_query" },
      (body) => body.embeddings.float[0],
      1536,
    ],
    [
      "amazon.nova-2-multimodal-embeddings-v1:0",
      { singleEmbeddingParams: { text: { value: "a" } } },
      (body) => body.embeddings[0].embedding,
      3072,
    ],
  ])("embeds with %s", async (model, request, vectorIn, size) => {
    expect(vectorIn(await invokeWith(await tapeFor(), model, false, request))).toHaveLength(size);
  });
});

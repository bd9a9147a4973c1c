import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { ConverseCommand, ConverseStreamCommand } from "@aws-sdk/client-bedrock-runtime";
import { generateText, streamText } from "ai";
import { describe, expect, test } from "vitest";
import { genaiFor } from "../clients/genai.js";
import { all } from "../media/support.js";
import { bedrockClient, CLAUDE, say } from "../support/bedrock.js";
import { scratchFolder } from "../support/folders.js";
import { tapeFor } from "../support/http.js";
import { anthropicFor, KEY, openaiFor, said, sharedTape } from "../support/targets.js";

const shared = sharedTape();
const openai = (tape = shared.tape) => createOpenAI({ baseURL: tape.baseURL("openai"), apiKey: KEY });
const anthropic = (tape = shared.tape) =>
  createAnthropic({ baseURL: `${tape.baseURL("anthropic")}/v1`, apiKey: KEY });
const google = (tape = shared.tape) =>
  createGoogleGenerativeAI({ baseURL: `${tape.baseURL("gemini")}/v1beta`, apiKey: KEY });
const NEWS = "What is the latest news on Oslo?";
const SUM = "Calculate 17 * 23 with Python";
const INERT = expect.stringMatching(/^https:\/\/\w+\.example\.invalid\//);
const CLAUDE_REQUEST = { model: "claude-sonnet-4-5", max_tokens: 2000 };

const SEARCHES = {
  responses: (tape) => ({
    model: openai(tape)("gpt-5"),
    tools: { web_search: openai(tape).tools.webSearch() },
  }),
  chat: (tape) => ({ model: openai(tape).chat("gpt-4o-search-preview") }),
  messages: (tape) => ({
    model: anthropic(tape)("claude-sonnet-4-5"),
    tools: { web_search: anthropic(tape).tools.webSearch_20250305() },
  }),
  gemini: (tape) => ({
    model: google(tape)("gemini-2.5-flash"),
    tools: { google_search: google(tape).tools.googleSearch({}) },
  }),
};

describe.each([true, false])("the AI SDK, stream: %s", (stream) => {
  async function run(options) {
    const errors = [];
    const request = { prompt: NEWS, maxRetries: 0, ...options };
    const result = stream
      ? streamText({ ...request, onError: ({ error }) => void errors.push(error) })
      : await generateText(request);
    const content = await result.content;
    expect(errors).toEqual([]);
    expect(content.filter(({ type, invalid }) => invalid || type === "tool-error")).toEqual([]);
    return {
      content,
      text: await result.text,
      sources: await result.sources,
      types: content.map(({ type }) => type),
    };
  }

  test.each(Object.keys(SEARCHES))("%s gives sources, generated or from one rule", async (format) => {
    const urlsOf = ({ sources }) => [...new Set(sources.map(({ url }) => url))];
    expect(urlsOf(await run(SEARCHES[format]()))).toEqual([INERT, INERT, INERT]);
    shared.tape.reply({
      text: "🌨 Sleet, they say.",
      citations: [{ url: "https://yr.example/oslo", title: "Yr", text: "Sleet" }],
    });
    expect(await run(SEARCHES[format]())).toMatchObject({
      text: "🌨 Sleet, they say.",
      sources: [{ url: "https://yr.example/oslo", title: "Yr" }],
    });
  });

  test.each([
    ["OpenAI's code", () => [openai()("gpt-5"), { code_interpreter: openai().tools.codeInterpreter() }, SUM]],
    [
      "OpenAI's files",
      () => [
        openai()("gpt-5"),
        { file_search: openai().tools.fileSearch({ vectorStoreIds: ["vs_1"] }) },
        "What is our policy?",
      ],
    ],
    [
      "OpenAI's images",
      () => [openai()("gpt-5"), { image_generation: openai().tools.imageGeneration() }, "Draw a cat"],
    ],
    [
      "OpenAI's MCP",
      () => [
        openai()("gpt-5"),
        { mcp: openai().tools.mcp({ serverLabel: "wiki", serverUrl: "https://wiki.invalid" }) },
        "Ask the wiki",
      ],
    ],
    [
      "Anthropic's code",
      () => [
        anthropic()("claude-sonnet-4-5"),
        { code_execution: anthropic().tools.codeExecution_20250825() },
        SUM,
      ],
    ],
    [
      "Anthropic's older code",
      () => [
        anthropic()("claude-sonnet-4-5"),
        { code_execution: anthropic().tools.codeExecution_20250522() },
        SUM,
      ],
    ],
    [
      "Anthropic's fetch",
      () => [
        anthropic()("claude-sonnet-4-5"),
        { web_fetch: anthropic().tools.webFetch_20250910() },
        "Read https://a.invalid/b",
      ],
    ],
    [
      "Google's code",
      () => [google()("gemini-2.5-flash"), { code_execution: google().tools.codeExecution({}) }, SUM],
    ],
  ])("%s is called, has a result, and can be sent back", async (_name, make) => {
    const [model, tools, prompt] = make();
    const { types } = await run({ model, tools, prompt });
    expect(types).toEqual(expect.arrayContaining(["tool-call", "tool-result", "text"]));
    const { response } = await generateText({ model, tools, prompt });
    expect(
      (
        await run({
          model,
          tools,
          prompt: undefined,
          messages: [...said(prompt), ...response.messages, ...said("Thanks")],
        })
      ).text,
    ).toMatch(/\w/);
  });

  test("files and documents are sources", async () => {
    const file = {
      type: "file",
      mediaType: "text/plain",
      data: Buffer.from("Oslo is cold. Bergen is wet."),
      filename: "a.txt",
    };
    const cited = { ...file, providerOptions: { anthropic: { citations: { enabled: true } } } };
    for (const options of [
      {
        model: anthropic()("claude-sonnet-4-5"),
        prompt: said([cited, { type: "text", text: "Is Oslo cold?" }]),
      },
      {
        model: openai()("gpt-5"),
        tools: { file_search: openai().tools.fileSearch({ vectorStoreIds: ["vs_1"] }) },
      },
      {
        model: google()("gemini-2.5-flash"),
        tools: { file_search: google().tools.fileSearch({ fileSearchStoreNames: ["s"] }) },
      },
      // From Google's streams, the SDK takes only web pages.
    ].slice(0, stream ? 2 : 3))
      expect((await run(options)).sources[0]).toMatchObject({ sourceType: "document" });
  });

  test("Bedrock's text survives its citations", async () => {
    shared.tape.reply({
      text: "Sleet, they say.",
      citations: [{ url: "https://yr.example/", text: "Sleet" }],
    });
    const bedrock = createAmazonBedrock({
      baseURL: `${shared.tape.url}/bedrock`,
      region: "us-east-1",
      apiKey: KEY,
    });
    expect((await run({ model: bedrock(CLAUDE) })).text).toBe("Sleet, they say.");
  });
});

describe("the official SDKs", () => {
  const responses = () => openaiFor(shared.tape, "openai").responses;
  const messages = () => anthropicFor(shared.tape, "anthropic").messages;
  const typesOf = (items) => items.map(({ type }) => type);

  test("a forced search is run, whatever the prompt, and one that does not fit is not", async () => {
    const request = { model: "gpt-4o", input: "Hi", tools: [{ type: "web_search" }] };
    expect(typesOf((await responses().create(request)).output)).toEqual(["message"]);
    const { output } = await responses()
      .stream({ ...request, tool_choice: { type: "web_search" } })
      .finalResponse();
    expect(typesOf(output)).toEqual(["web_search_call", "message"]);
    const tools = [{ type: "web_search_20250305", name: "web_search" }];
    const forced = {
      ...CLAUDE_REQUEST,
      messages: said("Hi"),
      tools,
      tool_choice: { type: "tool", name: "web_search" },
    };
    const message = await messages().stream(forced).finalMessage();
    expect(typesOf(message.content).slice(0, 3)).toEqual([
      "server_tool_use",
      "web_search_tool_result",
      "text",
    ]);
    expect(message.usage.server_tool_use.web_search_requests).toBe(1);
  });

  test("text follows a tool call, and offsets are in each provider's units", async () => {
    const citations = [{ url: "https://yr.example/", text: "Sleet" }];
    shared.tape.reply({
      parts: ["First.", { type: "tool_call", name: "f" }, { type: "text", text: "🌨 Sleet", citations }],
    });
    const { output } = await responses().create({ model: "gpt-4o", input: "Hi" });
    expect(typesOf(output)).toEqual(["message", "function_call", "message"]);
    expect(output[2].content[0].annotations).toMatchObject([{ start_index: 2, end_index: 7 }]);
    const { content } = await messages()
      .stream({ ...CLAUDE_REQUEST, messages: said("Hi") })
      .finalMessage();
    expect(content).toMatchObject([
      { text: "First." },
      { type: "tool_use" },
      { text: "🌨 " },
      { text: "Sleet", citations: [{ url: "https://yr.example/" }] },
    ]);
    const { choices } = await openaiFor(shared.tape, "openai").chat.completions.create({
      model: "gpt-4o",
      messages: said("Hi"),
    });
    expect(choices[0].message.annotations).toMatchObject([
      { url_citation: { start_index: 8, end_index: 13 } },
    ]);
    const { candidates } = await genaiFor(shared.tape, "gemini").models.generateContent({
      model: "gemini-2.5-flash",
      contents: "Hi",
    });
    expect(candidates[0].groundingMetadata.groundingSupports).toMatchObject([
      { segment: { partIndex: 2, startIndex: 5, endIndex: 10 } },
    ]);
  });

  test("a paused turn goes on when it is sent back", async () => {
    shared.tape.reply({ parts: [{ type: "web_search", query: "oslo" }], finish: "pause_turn" });
    const request = { ...CLAUDE_REQUEST, tools: [{ type: "web_search_20250305", name: "web_search" }] };
    const { content, stop_reason } = await messages()
      .stream({ ...request, messages: said(NEWS) })
      .finalMessage();
    expect(stop_reason).toBe("pause_turn");
    const rest = await messages().create({
      ...request,
      messages: [...said(NEWS), { role: "assistant", content }],
    });
    expect([typesOf(rest.content), rest.stop_reason]).toEqual([["text"], "end_turn"]);
  });

  test("an MCP call waits for approval", async () => {
    const request = {
      model: "gpt-4o",
      tools: [{ type: "mcp", server_label: "wiki", server_url: "https://wiki.invalid" }],
    };
    const asked = await responses().create({ ...request, input: "Ask the wiki about Oslo" });
    expect(typesOf(asked.output)).toEqual(["mcp_list_tools", "mcp_approval_request"]);
    for (const approve of [true, false]) {
      const input = [{ type: "mcp_approval_response", approval_request_id: asked.output[1].id, approve }];
      const { output } = await responses()
        .stream({ ...request, input, previous_response_id: asked.id })
        .finalResponse();
      expect(typesOf(output)).toEqual(approve ? ["mcp_call", "message"] : ["message"]);
    }
    const mcp_servers = [{ type: "url", name: "wiki", url: "https://wiki.invalid" }];
    const message = await anthropicFor(shared.tape, "anthropic")
      .beta.messages.stream({
        ...CLAUDE_REQUEST,
        messages: said("Ask the wiki"),
        mcp_servers,
        tools: [{ type: "mcp_toolset", mcp_server_name: "wiki" }],
        betas: ["mcp-client-2025-11-20"],
      })
      .finalMessage();
    expect(typesOf(message.content)).toEqual(["mcp_tool_use", "mcp_tool_result", "text"]);
  });

  test("Gemini grounds, reads a page and runs code", async () => {
    const { models } = genaiFor(shared.tape, "gemini");
    const ask = async (contents, tool) =>
      all(models.generateContentStream({ model: "gemini-2.5-flash", contents, config: { tools: [tool] } }));
    expect((await ask(NEWS, { googleSearch: {} })).at(-1).candidates[0].groundingMetadata).toMatchObject({
      webSearchQueries: [expect.stringContaining("Oslo")],
      groundingChunks: Array(3).fill({ web: { uri: INERT } }),
    });
    expect(
      (await ask("Read https://a.invalid/b", { urlContext: {} })).at(-1).candidates[0].urlContextMetadata
        .urlMetadata,
    ).toHaveLength(1);
    const [code, result] = await ask(SUM, { codeExecution: {} });
    expect([code.executableCode, result.codeExecutionResult]).toEqual(["print(1 + 1)", "2\n"]);
  });

  test("Bedrock cites a document, and searches for Nova", async () => {
    const client = bedrockClient(shared.tape);
    const document = {
      format: "txt",
      name: "facts",
      source: { text: "Oslo is cold. Bergen is wet." },
      citations: { enabled: true },
    };
    const { output } = await client.send(
      new ConverseCommand({
        modelId: CLAUDE,
        messages: [{ role: "user", content: [{ text: "Oslo?" }, { document }] }],
      }),
    );
    expect(output.message.content[0].citationsContent.citations).toMatchObject([
      { title: "facts", location: { documentChar: { start: 0, end: 13 } } },
    ]);
    const toolConfig = { tools: [{ systemTool: { name: "nova_grounding" } }] };
    const events = await all(
      (
        await client.send(
          new ConverseStreamCommand({
            modelId: "us.amazon.nova-2-lite-v1:0",
            messages: [say(NEWS)],
            toolConfig,
          }),
        )
      ).stream,
    );
    expect(
      events.flatMap((event) => event.contentBlockDelta?.delta.citation?.location.web.url ?? []),
    ).toEqual([INERT, INERT, INERT]);
  });

  test("Perplexity lists its sources", async () => {
    const ask = () =>
      openaiFor(shared.tape, "perplexity").chat.completions.create({ model: "sonar", messages: said("Hi") });
    expect((await ask()).citations).toEqual([INERT, INERT, INERT]);
    shared.tape.reply({ text: "Sleet", citations: [{ url: "https://yr.example/", title: "Yr" }] });
    expect((await ask()).search_results).toMatchObject([
      { url: "https://yr.example/", title: "Yr", source: "web" },
    ]);
  });
});

describe.each(Object.keys(SEARCHES))("a search in %s", (format) => {
  async function search(tape) {
    const errors = [];
    const result = streamText({
      ...SEARCHES[format](tape),
      prompt: NEWS,
      maxRetries: 0,
      onError: ({ error }) => void errors.push(error),
    });
    const [text, sources, finish] = await Promise.all([result.text, result.sources, result.finishReason]);
    if (errors.length > 0 || finish !== "stop") throw errors[0] ?? new Error(finish);
    return [text, sources.map(({ url }) => url)];
  }

  test("is recorded as a stream, and replayed as one or whole", async () => {
    const [upstream, cassettes] = [await tapeFor({ seed: 7 }), scratchFolder()];
    const record = { messages: "anthropic", gemini: "gemini" }[format] ?? "openai";
    const recorder = await tapeFor({ cassettes, record, upstream: `${upstream.url}/${record}` });
    const live = await search(recorder);
    await recorder.close();
    const tape = await tapeFor({ cassettes, strict: false });
    expect(await search(tape)).toEqual(live);
    const whole = await generateText({ ...SEARCHES[format](tape), prompt: NEWS });
    expect([whole.text, whole.sources.map(({ url }) => url)]).toEqual(live);
    expect(tape.requests.map(({ source }) => source)).toEqual(["cassette", "converted"]);
  });

  test("is swept with no false finding", async () => {
    const report = await (await tapeFor()).sweep(search, {
      faults: ["error", "length", "truncate", "split", "coalesce"],
    });
    expect(report).toMatchObject({ findings: [], unjudged: [] });
  });
});

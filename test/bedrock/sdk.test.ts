import {
  ConverseCommand,
  ConverseStreamCommand,
  CountTokensCommand,
  InvokeModelCommand,
  InvokeModelWithResponseStreamCommand,
} from "@aws-sdk/client-bedrock-runtime";
import { expect, test } from "vitest";
import { chunkedEventStream } from "../../src/framing/eventstream.js";
import { bedrockClient, CLAUDE, say } from "../support/bedrock.js";
import { collect } from "../support/collect.js";
import { post, tapeFor } from "../support/http.js";
import { recording } from "../support/recording.js";

const city = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const toolConfig = { tools: [{ toolSpec: { name: "get_weather", inputSchema: { json: city } } }] };
const call = {
  role: "assistant",
  content: [{ toolUse: { toolUseId: "a", name: "get_weather", input: {} } }],
};
const result = (id) => ({
  role: "user",
  content: [{ toolResult: { toolUseId: id, content: [{ text: "Sun" }] } }],
});
const hello = { modelId: CLAUDE, messages: [say("Hello")] };
const anthropicBody = {
  anthropic_version: "bedrock-2023-05-31",
  max_tokens: 500,
  messages: [{ role: "user", content: "Hello" }],
};
const invocation = { modelId: CLAUDE, body: JSON.stringify(anthropicBody) };

const converse = (tape, fields = {}) =>
  bedrockClient(tape).send(new ConverseCommand({ ...hello, ...fields }));

test("a tool loop runs to an answer", async () => {
  const tape = await tapeFor();
  const messages = [say("What is the weather in Oslo?")];
  const first = await converse(tape, { messages, toolConfig });
  const { toolUse } = first.output.message.content.at(-1);
  expect([first.stopReason, toolUse.name, Object.keys(toolUse.input)]).toEqual([
    "tool_use",
    "get_weather",
    ["city"],
  ]);
  messages.push(first.output.message, result(toolUse.toolUseId));
  expect((await converse(tape, { messages, toolConfig })).stopReason).toBe("end_turn");
});

test.each([
  { thinking: { type: "enabled", budget_tokens: 1024 } },
  { reasoning_config: { type: "enabled", budget_tokens: 1024 } },
  { reasoningConfig: { type: "enabled", maxReasoningEffort: "low" } },
  { reasoning_effort: "low" },
])("%j turns reasoning on", async (additionalModelRequestFields) => {
  const { output } = await converse(await tapeFor(), { additionalModelRequestFields });
  expect(output.message.content.map((block) => Object.keys(block))).toEqual([["reasoningContent"], ["text"]]);
});

test("structured output fits its schema", async () => {
  const textFormat = { type: "json_schema", structure: { jsonSchema: { schema: JSON.stringify(city) } } };
  const { output } = await converse(await tapeFor(), { outputConfig: { textFormat } });
  expect(JSON.parse(output.message.content[0].text)).toEqual({ city: expect.any(String) });
});

test("a rule sees the model, also as an ARN", async () => {
  const tape = await tapeFor();
  const model = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc";
  tape.reply({ model }, "By profile");
  expect((await converse(tape, { modelId: model })).output.message.content).toEqual([{ text: "By profile" }]);
  const unescaped = await post(`${tape.url}/bedrock/model/${model}/invoke`, anthropicBody);
  expect((await unescaped.json()).content[0].text).toBe("By profile");
});

test("token counts agree, wherever they are told", async () => {
  const tape = await tapeFor();
  const client = bedrockClient(tape);
  const count = async (input) =>
    (await client.send(new CountTokensCommand({ modelId: CLAUDE, input }))).inputTokens;
  expect(await count({ converse: { messages: hello.messages } })).toBe(
    (await converse(tape)).usage.inputTokens,
  );
  const response = await post(`${tape.url}/bedrock/model/${CLAUDE}/invoke`, anthropicBody);
  const { id, model, usage } = await response.json();
  expect([id.slice(0, 9), model]).toEqual(["msg_bdrk_", "claude-haiku-4-5-20251001"]);
  expect(response.headers.get("x-amzn-bedrock-output-token-count")).toBe(String(usage.output_tokens));
  expect(await count({ invokeModel: { body: Buffer.from(invocation.body) } })).toBe(usage.input_tokens);
  const chunks = await collect(
    (await client.send(new InvokeModelWithResponseStreamCommand(invocation))).body,
  );
  const last = JSON.parse(Buffer.from(chunks.at(-1).chunk.bytes).toString());
  expect(last["amazon-bedrock-invocationMetrics"].inputTokenCount).toBe(usage.input_tokens);
});

test("a cache point is written, and then read", async () => {
  const tape = await tapeFor();
  const system = [{ text: "Be brief. ".repeat(600) }, { cachePoint: { type: "default" } }];
  const { usage: first } = await converse(tape, { system });
  const { usage: second } = await converse(tape, { system, messages: [say("Again")] });
  expect([first.cacheWriteInputTokens, second.cacheReadInputTokens]).toEqual([1500, 1500]);
  expect(second.totalTokens).toBe(second.inputTokens + 1500 + second.outputTokens);
});

test("Titan embeds", async () => {
  const body = JSON.stringify({ inputText: "Hello", dimensions: 256 });
  const command = new InvokeModelCommand({ modelId: "amazon.titan-embed-text-v2:0", body });
  const answer = await bedrockClient(await tapeFor()).send(command);
  expect(JSON.parse(answer.body.transformToString()).embedding).toHaveLength(256);
});

test.each([
  [{}, "InternalServerException"],
  [{ errorType: "ModelStreamErrorException" }, "ModelStreamErrorException"],
  [{ errorType: "overloaded_error" }, "ServiceUnavailableException"],
  [{ code: "rate_limit_exceeded" }, "ThrottlingException"],
])("an error in mid-stream with %j is a %s", async (details, name) => {
  const tape = await tapeFor();
  tape.rule({ faults: [{ type: "error", after: 3, message: "Oh no", ...details }] });
  const client = bedrockClient(tape);
  const { stream } = await client.send(new ConverseStreamCommand(hello));
  await expect(collect(stream)).rejects.toMatchObject({ name, message: "Oh no" });
  const { body } = await client.send(new InvokeModelWithResponseStreamCommand(invocation));
  await expect(collect(body)).rejects.toMatchObject({ name, message: "Oh no" });
});

test("a rate limit is a ThrottlingException, and a miss is readable", async () => {
  const limited = await tapeFor({ providers: { bedrock: { rateLimit: { requests: 0 } } } });
  await expect(converse(limited)).rejects.toMatchObject({ name: "ThrottlingException" });
  await expect(converse(await tapeFor({ strict: true }))).rejects.toThrow(/no cassette or rule/);
});

test("a filter is the guardrail's, where the request names one", async () => {
  const tape = await tapeFor();
  tape.reply({ text: "No", finish: "content_filter" });
  expect((await converse(tape)).stopReason).toBe("content_filtered");
  const guardrailConfig = { guardrailIdentifier: "abc", guardrailVersion: "1" };
  expect((await converse(tape, { guardrailConfig })).stopReason).toBe("guardrail_intervened");
});

test.each([
  [{ messages: [] }, /messages/],
  [{ inferenceConfig: { temperature: 2 } }, /inferenceConfig.temperature/],
  [{ messages: [say("")] }, /messages.0.content.0 is blank/],
  [{ messages: [{ role: "user", content: [] }] }, /messages.0 is empty/],
  [{ messages: [say("Hi"), call, result("a")] }, /toolConfig field must be defined/],
  [
    { toolConfig, messages: [say("Hi"), call, say("Well?")] },
    /at messages.2.content for the following Ids: a$/,
  ],
  [{ toolConfig, messages: [result("a")] }, /exceeds the number of toolUse blocks/],
  [{ toolConfig: { ...toolConfig, toolChoice: { tool: { name: "other" } } } }, /no tool named "other"/],
  [{ toolConfig: { tools: [{ toolSpec: { name: "a", inputSchema: { json: {} } } }] } }, /json.type must be/],
])("%j is refused", async (fields, message) => {
  await expect(converse(await tapeFor(), fields)).rejects.toMatchObject({
    name: "ValidationException",
    message: expect.stringMatching(message),
  });
});

test("another family's stream on invoke records and replays, and is not taken for Anthropic's", async () => {
  const sent = chunkedEventStream.encode({ data: '{"generation":"Hi","stop_reason":"stop"}' }, 0) as Buffer;
  const { tape, replay } = await recording(
    (response) => response.writeHead(200, { "content-type": chunkedEventStream.contentType }).end(sent),
    { record: "bedrock" },
  );
  const ask = async ({ url }, prompt) => {
    const response = await post(
      `${url}/bedrock/model/meta.llama3-8b-instruct-v1:0/invoke-with-response-stream`,
      { prompt },
    );
    return [response.status, Buffer.from(await response.arrayBuffer())];
  };
  await ask(tape, "Hello");
  const replayer = await replay();
  expect(await ask(replayer, "Hello")).toEqual([200, sent]);
  expect((await ask(replayer, "Other"))[0]).toBe(404);
});

test("made-up answers that release 0.1.0 recorded under this name still replay", async () => {
  const client = bedrockClient(await tapeFor({ cassettes: `${import.meta.dirname}/format-1`, strict: true }));
  const ask = (text) => ({ modelId: "amazon.nova-micro-v1:0", messages: [say(text)] });
  const { output } = await client.send(new ConverseCommand(ask("converse")));
  expect(output.message.content).toEqual([{ text: "Made up" }]);
  const events = await collect((await client.send(new ConverseStreamCommand(ask("converse-stream")))).stream);
  expect(events.flatMap((event) => event.contentBlockDelta?.delta.text ?? [])).toEqual(["Made ", "up"]);
});

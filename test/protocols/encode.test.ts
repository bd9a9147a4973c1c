import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { jsonSchema, stepCountIs, streamText, tool } from "ai";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { estimateTokens } from "../../src/core/tokens.js";
import { parseEvents } from "../../src/framing/sse.js";
import { CODECS } from "../../src/protocols/index.js";
import {
  answerOf,
  callOf,
  contextOf,
  dataOf,
  framesOf,
  joined,
  PLAIN_AND_STREAMED,
  REASONING,
  REQUESTS,
  TEXT,
  usageContext,
  useServer,
} from "./harness.js";

const pieces = fc.array(fc.string({ unit: "binary", minLength: 1 }), { minLength: 1, maxLength: 4 });
const optional = (type) =>
  fc.array(
    pieces.map((list) => ({ type, pieces: list })),
    { maxLength: 1 },
  );
const calls = fc.array(fc.string({ unit: "binary" }), { maxLength: 3 }).map((values) =>
  values.map((value, index) => ({
    ...callOf(`call_${index}`),
    pieces: ['{"v":', JSON.stringify(value), "}"],
  })),
);
const choice = fc
  .tuple(
    optional("reasoning"),
    optional("text"),
    calls,
    fc.constantFrom(undefined, "length", "content_filter"),
  )
  .map(([reasoning, text, tools, cut]) => ({
    parts: [...reasoning, ...text, ...tools],
    finish: cut ?? (tools.length > 0 ? "tool_calls" : "stop"),
  }));

function carried(format, choices) {
  if (format === "chat") return choices;
  if (format !== "completions") return choices.slice(0, 1);
  return choices.map(({ parts, finish }) => ({
    parts: parts.filter(({ type }) => type === "text"),
    finish: finish === "tool_calls" ? "stop" : finish,
  }));
}

const stream = (format, answer, context) => dataOf(framesOf(CODECS[format].encodeStream(answer, context)));

test.each(PLAIN_AND_STREAMED)("%s carries text and calls, streamed, plain or converted", (format) => {
  const codec = CODECS[format];
  const context = usageContext(format);
  const contentOf = ({ choices }) =>
    (choices[0]?.parts ?? [])
      .filter(({ type }) => type === "text" || (type === "tool" && codec.callIdPrefix !== undefined))
      .map(({ name, pieces }) => [name, pieces.join("")]);
  const readerOf = (events) => {
    const reader = codec.reader(context);
    for (const event of events) reader.push(event);
    return reader;
  };
  const property = fc.property(choice, (only) => {
    const answer = { ...answerOf([]), choices: [only] };
    const reader = readerOf(codec.encodeStream(answer, context));
    const plain = JSON.parse(codec.encodePlain(answer, context));
    const converted = [
      codec.decodePlain(reader.toPlain()),
      readerOf(codec.plainToStream(plain, context)).decoded(),
    ];
    for (const decoded of [reader.decoded(), codec.decodePlain(plain), ...converted]) {
      expect(contentOf(decoded)).toEqual(contentOf(answer));
    }
    expect([reader.end, reader.violations()]).toEqual(["terminal", []]);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

// These formats also keep every piece, id and finish as it was.
test.each(Object.keys(REQUESTS))("%s decodes to the answer that was encoded, streamed or plain", (format) => {
  const codec = CODECS[format];
  const context = usageContext(format, { chatReasoning: true });
  const property = fc.property(fc.array(choice, { minLength: 1, maxLength: 3 }), (choices) => {
    const answer = { ...answerOf([]), choices };
    const expected = carried(format, choices);
    const reader = codec.reader(context);
    let total = 0;
    for (const { tokens, ...sent } of codec.encodeStream(answer, context)) {
      expect(parseEvents(framesOf([sent])[0]).map((event) => reader.push(event))).toEqual([tokens]);
      total += tokens;
    }
    const sent = expected.flatMap(({ parts }) => parts.flatMap((part) => part.pieces));
    expect(total).toBe(sent.reduce((sum, piece) => sum + estimateTokens(piece), 0));
    expect(reader.violations()).toEqual([]);
    expect(reader.decoded()).toMatchObject({ model: "m", choices: expected, usage: answer.usage });
    const plain = codec.decodePlain(JSON.parse(codec.encodePlain(answer, context)));
    expect(joined(plain.choices)).toEqual(joined(expected));
    expect(joined(codec.decodePlain(reader.toPlain()).choices)).toEqual(joined(expected));
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

describe("dialects", () => {
  const answer = answerOf([REASONING, TEXT]);

  test("Chat usage on request is null, then comes on a chunk with no choices", () => {
    const chunks = stream("chat", answer, usageContext("chat"));
    expect(chunks.slice(0, -2).map(({ usage }) => usage)).toEqual([null, null, null, null]);
    expect(chunks.slice(-2)).toMatchObject([{ choices: [], usage: { total_tokens: 16 } }, "[DONE]"]);
    expect(JSON.stringify(stream("chat", answer, contextOf(REQUESTS.chat)))).not.toMatch(/usage|reasoning/);
  });

  test("Chat can send reasoning first, and usage unasked with one empty delta", () => {
    const chunks = stream(
      "chat",
      answer,
      contextOf(REQUESTS.chat, { chatUsage: "always", chatReasoning: true }),
    );
    expect(chunks[1].choices[0].delta).toEqual({ reasoning_content: "Let me " });
    expect(chunks.filter((chunk) => chunk.usage)).toEqual([chunks.at(-2)]);
    expect(chunks.at(-2).choices).toEqual([{ index: 0, delta: {}, finish_reason: null }]);
  });

  test.each([
    [false, "llo 🌍"],
    [true, ""],
  ])("Completions at the limit, completionsEmptyFinish %s", (completionsEmptyFinish, text) => {
    const chunks = stream(
      "completions",
      answerOf([TEXT], "length"),
      contextOf({}, { completionsEmptyFinish }),
    );
    expect(chunks.at(-2).choices).toMatchObject([{ text, finish_reason: "length" }]);
  });

  test("Messages pings after the first block starts, or not at all", () => {
    expect(stream("messages", answer, contextOf({}))[2]).toEqual({ type: "ping" });
    expect(stream("messages", answer, contextOf({}, { messagesPing: false }))).not.toContainEqual({
      type: "ping",
    });
  });
});

test("a refusal takes each format's own form", () => {
  const answer = answerOf([{ type: "refusal", pieces: ["No", "."] }]);
  const plain = (format) => JSON.parse(CODECS[format].encodePlain(answer, contextOf({})));
  expect(plain("chat").choices).toMatchObject([
    { message: { content: null, refusal: "No." }, finish_reason: "stop" },
  ]);
  expect(plain("responses").output[0].content).toEqual([{ type: "refusal", refusal: "No." }]);
  expect(plain("messages")).toMatchObject({ content: [{ text: "No." }], stop_reason: "refusal" });
  expect(plain("completions").choices[0].text).toBe("No.");
});

test("Messages names the stop sequence, and signs its thinking", () => {
  const events = stream(
    "messages",
    answerOf([REASONING, TEXT], "stop", { stopSequence: "END" }),
    contextOf({}),
  );
  expect(events.at(-2).delta).toMatchObject({ stop_reason: "stop_sequence", stop_sequence: "END" });
  expect(events.find(({ delta }) => delta?.signature).delta.signature).toMatch(/^[\w+/]{88}$/);
});

test("Responses echoes the request, less an MCP server's credentials", () => {
  const echoed = { instructions: "Be brief", temperature: 0, store: false, metadata: { a: "b" } };
  const tools = [{ type: "mcp", authorization: "secret", headers: { key: "secret" } }];
  const body = CODECS.responses.encodePlain(answerOf([TEXT]), contextOf({ ...echoed, tools }));
  expect(JSON.parse(body)).toMatchObject(echoed);
  expect(body).not.toContain("secret");
});

describe("the Vercel AI SDK", () => {
  const tape = useServer();
  const modelOf = (format) => {
    const options = { baseURL: tape.url, apiKey: "test" };
    return format === "messages"
      ? createAnthropic(options)("claude-haiku-4-5")
      : createOpenAI(options)[format]("gpt-5");
  };

  test.each(["chat", "responses", "messages"])("makes a tool round trip in %s", async (format) => {
    const serve = (answer) => {
      tape.stream = framesOf(CODECS[format].encodeStream(answer, usageContext(format))).join("");
    };
    serve(answerOf([REASONING, callOf("call_a"), callOf("call_b")], "tool_calls"));
    const execute = ({ city }) => {
      serve(answerOf([TEXT]));
      return `Rain in ${city}`;
    };
    const forecast = tool({ inputSchema: jsonSchema({ type: "object" }), execute });
    const result = streamText({
      model: modelOf(format),
      prompt: "Hi",
      tools: { forecast },
      stopWhen: stepCountIs(2),
    });
    expect([await result.text, await result.finishReason]).toEqual(["Héllo 🌍", "stop"]);
    CODECS[format].validate(tape.request);
    const results = CODECS[format].readPrompt(tape.request).messages.filter(({ role }) => role === "tool");
    expect(results).toMatchObject(
      ["call_a", "call_b"].map((callId) => ({ role: "tool", text: "Rain in Oslo", callId })),
    );
  });
});

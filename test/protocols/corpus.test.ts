import { describe, expect, test } from "vitest";
import { parseEvents } from "../../src/framing/sse.js";
import { validateCountTokens } from "../../src/protocols/anthropic/messages/request.js";
import { CODECS } from "../../src/protocols/index.js";
import { stringifyExact } from "../../src/support/json-text.js";
import { exchanges, hasCorpus } from "../support/corpus.js";
import { operationAt } from "../support/operations.js";
import { contextOf, dataOf, framesOf, joined, read, usageContext, useServer } from "./harness.js";

const has = (tag) => (exchange) => exchange.tags.includes(tag);
const isOfficial = (exchange) => has("provider:openai")(exchange) || has("provider:anthropic")(exchange);
const accepted = exchanges.filter(({ format, response }) => format in CODECS && response.status === 200);
const streams = accepted.filter(has("stream"));
const whole = streams.filter((exchange) => !has("in-stream-error")(exchange));
const plains = accepted.filter(has("non-stream"));
const readReal = ({ format, request, response }) => read(format, [response.body], contextOf(request.body));

/** What a client reads from a body, found without the codecs. */
function gist(format, body) {
  if (format === "completions") return body.choices.map(({ text }) => ({ text, calls: [] }));
  if (format === "chat") {
    return body.choices.map(({ message }) => ({
      text: (message.content ?? "") + (message.refusal ?? ""),
      calls: (message.tool_calls ?? []).map((call) => [
        call.id,
        call.function.name,
        JSON.parse(call.function.arguments || "{}"),
      ]),
    }));
  }
  const blocks = format === "messages" ? body.content : body.output.flatMap((item) => item.content ?? item);
  const calls = blocks.filter(({ type }) => type === "tool_use" || type === "function_call");
  return [
    {
      text: blocks.map((block) => block.text ?? block.refusal ?? "").join(""),
      calls: calls.map((call) => [
        call.call_id ?? call.id,
        call.name,
        call.input ?? JSON.parse(call.arguments),
      ]),
    },
  ];
}

const decodedGist = ({ choices }) =>
  joined(choices).map(({ parts }) => ({
    text: parts.map(({ type, text }) => (type === "text" || type === "refusal" ? text : "")).join(""),
    calls: parts
      .filter(({ type }) => type === "tool")
      .map(({ id, name, text }) => [id, name, JSON.parse(text || "{}")]),
  }));

function kindOf(event) {
  if (event === "[DONE]") return event;
  if (event.type) return [event.type, event.delta?.type].join();
  const [choice] = event.choices;
  if (!choice) return "usage";
  if (choice.finish_reason) return `finish ${choice.finish_reason}`;
  if (choice.delta?.role) return "role";
  return Object.keys(choice.delta ?? { text: "" }).join();
}

// Pings can come anywhere.
const eventOrder = (frames) =>
  dataOf(frames)
    .filter((event) => event.type !== "ping")
    .map(kindOf)
    .filter((kind, index, kinds) => kind !== kinds[index - 1]);

describe.skipIf(!hasCorpus)("real traffic", () => {
  const tape = useServer();

  test("paths tell the format", () => {
    for (const { format, request } of exchanges) {
      const expected = /generateContent/i.test(request.path) ? "gemini" : format;
      expect(operationAt(request.path).format ?? "other", request.path).toBe(expected);
    }
  });

  test("requests that OpenAI or Anthropic accepted are valid", () => {
    for (const { id, format, request } of accepted.filter(isOfficial)) {
      expect(() => CODECS[format].validate(request.body), id).not.toThrow();
    }
    expect(() => validateCountTokens(exchanges.find(has("count-tokens")).request.body)).not.toThrow();
  });

  test("no stream has a violation, and only the failed ones an error", () => {
    for (const exchange of streams) {
      const reader = readReal(exchange);
      expect(reader.violations(), exchange.id).toEqual([]);
      expect(reader.decoded().error !== undefined, exchange.id).toBe(has("in-stream-error")(exchange));
    }
  });

  // The SDK turns Mistral's list of content parts into "[object Object]".
  test.each(whole.filter((exchange) => !has("array-content")(exchange)))(
    "$id decodes to what the SDK assembles",
    async (exchange) => {
      const { format, response } = exchange;
      // The SDK's helper throws unless some delta has a role, and GPUStack sends none.
      const role = 'data: {"choices":[{"index":0,"delta":{"role":"assistant"}}]}\n\n';
      const assembled = await tape.assemble(format, [
        has("provider:gpustack")(exchange) ? role : "",
        response.body,
      ]);
      const reader = readReal(exchange);
      const decoded = reader.decoded();
      expect(decodedGist(decoded)).toEqual(gist(format, assembled));
      expect(gist(format, reader.toPlain())).toEqual(gist(format, assembled));
      expect([decoded.id, decoded.model]).toEqual([assembled.id, assembled.model]);
      expect(decoded.usage?.output).toBe(
        assembled.usage?.output_tokens ?? assembled.usage?.completion_tokens,
      );
      expect(decoded.choices.map(({ finish }) => finish)).not.toContain(undefined);
      if (format === "messages") expect(assembled).toMatchObject(reader.toPlain());
    },
  );

  test("Mistral's content parts decode as reasoning and text", () => {
    const [{ parts }] = joined(readReal(exchanges.find(has("array-content"))).decoded().choices);
    expect(parts).toMatchObject([{ type: "reasoning" }, { type: "text", text: "144" }]);
  });

  // An answer has no place for hosted tools, or for several summaries in one reasoning item.
  const comparable = whole
    .filter(isOfficial)
    .filter((exchange) => !has("server-tool")(exchange) && !has("n>1")(exchange));
  test.each(comparable)("$id has the order of events that we send", (exchange) => {
    const { format, request, response } = exchange;
    const reader = readReal(exchange);
    const context = contextOf(request.body);
    const answer = { usage: { input: 1, output: 1, reasoning: 0 }, created: 1, id: "a", model: "m" };
    const ours = has("reasoning-summary")(exchange)
      ? CODECS[format].plainToStream(reader.toPlain(), context)
      : CODECS[format].encodeStream({ ...answer, choices: reader.decoded().choices }, context);
    expect(eventOrder(framesOf(ours))).toEqual(eventOrder([response.body]));
  });

  test.each(plains)("$id survives a trip through a stream", async ({ format, response }) => {
    const body = JSON.parse(response.body);
    const frames = framesOf(CODECS[format].plainToStream(body, usageContext(format)));
    const reader = read(format, frames);
    expect(reader.violations()).toEqual([]);
    expect(gist(format, await tape.assemble(format, frames))).toEqual(gist(format, body));
    // A stream does not carry fields that are empty.
    const isEmpty = (value) => value === null || (Array.isArray(value) && value.length === 0);
    const filled = JSON.parse(response.body, (_, value) => (isEmpty(value) ? undefined : value));
    if (format === "completions") filled.object = "text_completion";
    expect(JSON.parse(stringifyExact(reader.toPlain()))).toMatchObject(
      format === "chat" || format === "completions" ? filled : body,
    );
  });

  test.each(whole)("$id survives a trip through a plain body", (exchange) => {
    const { format } = exchange;
    const body = readReal(exchange).toPlain();
    expect(
      read(format, framesOf(CODECS[format].plainToStream(body, usageContext(format)))).toPlain(),
    ).toEqual(body);
  });

  test("a plain body keeps a Chat stream's logprobs, citations and reasoning signature", () => {
    const plainOf = (tag) => readReal(whole.find(has(tag))).toPlain();
    const [{ message, logprobs }] = plainOf("logprobs").choices;
    expect(logprobs.content.map(({ token }) => token).join("")).toBe(message.content);
    expect(plainOf("citations").citations[0]).toMatch(/^https:/);
    const { reasoning, reasoning_details } = plainOf("reasoning-details").choices[0].message;
    expect(reasoning_details).toMatchObject([{ text: reasoning, signature: expect.stringMatching(/^Ev/) }]);
  });

  test.each(whole)(
    "$id ends early, well formed, near its start and its end",
    ({ format, request, response }) => {
      const frames = parseEvents(response.body).map(({ data }) => `data: ${data}\n\n`);
      const context = contextOf(request.body);
      for (let length = 0; length < frames.length; length++) {
        if (length > 12 && length < frames.length - 8) continue;
        const prefix = frames.slice(0, length);
        const ending = framesOf(read(format, prefix, context).endEarly({ kind: "finish", finish: "length" }));
        const reader = read(format, [...prefix, ...ending], context);
        expect(reader.violations()).toEqual([]);
        expect(reader.decoded().choices.map(({ finish }) => finish)).toContain("length");
      }
    },
  );
});

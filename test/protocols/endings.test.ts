import { describe, expect, test } from "vitest";
import { CODECS } from "../../src/protocols/index.js";
import {
  answerOf,
  callOf,
  contextOf,
  dataOf,
  FORMATS,
  framesOf,
  joined,
  REASONING,
  read,
  TEXT,
  usageContext,
  useServer,
} from "./harness.js";

const answer = answerOf([REASONING, TEXT, callOf("call_a"), callOf("call_b")], "tool_calls");
const framesFor = (format, source = answer) =>
  framesOf(CODECS[format].encodeStream(source, usageContext(format)));
const failure = { kind: "error", message: "It broke" };

const REASONS = {
  chat: [(body) => body.choices[0].finish_reason, { length: "length", content_filter: "content_filter" }],
  completions: [
    (body) => body.choices[0].finish_reason,
    { length: "length", content_filter: "content_filter" },
  ],
  responses: [
    (body) => body.incomplete_details.reason,
    { length: "max_output_tokens", content_filter: "content_filter" },
  ],
  messages: [(body) => body.stop_reason, { length: "max_tokens", content_filter: "refusal" }],
};

const tape = useServer();

describe.each(FORMATS)("%s", (format) => {
  const frames = framesFor(format);
  const prefixes = frames.map((_, length) => frames.slice(0, length));
  const [reasonOf, reasons] = REASONS[format];

  test.each(["length", "content_filter"])("ends with %s from every prefix", async (finish) => {
    for (const prefix of prefixes) {
      const before = read(format, prefix);
      const ended = [...prefix, ...framesOf(before.endEarly({ kind: "finish", finish }))];
      expect(reasonOf(await tape.assemble(format, ended))).toBe(reasons[finish]);
      const after = read(format, ended);
      expect(after.violations()).toEqual([]);
      expect(after.decoded().choices).toMatchObject([
        { parts: before.decoded().choices[0]?.parts ?? [], finish },
      ]);
      expect(after.decoded().id).toEqual(before.decoded().id ?? expect.stringMatching(/\w{24}$/));
      if (format === "responses") {
        expect(dataOf(ended).map((event) => event.sequence_number)).toEqual([...ended.keys()]);
      }
    }
  });

  test("fails from every prefix", async () => {
    for (const prefix of prefixes) {
      const ended = [...prefix, ...framesOf(read(format, prefix).endEarly(failure))];
      await expect(tape.assemble(format, ended)).rejects.toThrow("It broke");
      expect(read(format, ended).decoded().error).toBe("It broke");
      expect(read(format, ended).violations()).toEqual([]);
    }
  });

  test("adds nothing after the terminal event", () => {
    expect(read(format, frames).endEarly(failure)).toEqual([]);
  });

  test("a plain body ends early with a share of its output", () => {
    const codec = CODECS[format];
    const text = { type: "text", pieces: ["abcd🌍efgh"] };
    const body = JSON.parse(codec.encodePlain(answerOf([text]), contextOf({})));
    const cut = (keep) => codec.decodePlain(codec.endPlainEarly(body, "length", keep));
    expect(joined(cut(0).choices)).toEqual([{ parts: [], finish: "length" }]);
    expect(joined(cut(0.5).choices)).toEqual([{ parts: [{ type: "text", text: "abcd" }], finish: "length" }]);
    expect(cut(0.5).usage).toEqual({ input: 7, output: 5, reasoning: 0 });
    expect(cut(1).choices[0].parts).toEqual([text]);
    const withCalls = JSON.parse(codec.encodePlain(answer, contextOf({})));
    expect(JSON.stringify(codec.endPlainEarly(withCalls, "length", 0.6))).not.toContain("call_b");
  });

  test("damage is a violation", () => {
    const violations = (damaged) => read(format, damaged).violations().join();
    expect(violations([])).toMatch("no terminal event");
    expect(violations(frames.slice(0, 2))).toMatch("no terminal event");
    expect(violations(frames.toSpliced(1, 0, 'data: {"a":\n\n'))).toMatch("not a JSON object");
    const delta = frames.findIndex((frame) => frame.includes("Hé"));
    expect(violations(frames.toSpliced(-1, 0, frames[delta]))).toMatch("out of order");
    expect(violations([...frames, frames[delta]])).toMatch("out of order");
  });
});

test.each(["chat", "responses", "messages"])(
  "broken arguments are a violation in %s, unless cut",
  (format) => {
    const broken = { ...callOf("call_a"), pieces: ['{"city"'] };
    const violations = (finish) => read(format, framesFor(format, answerOf([broken], finish))).violations();
    expect(violations("tool_calls")).toEqual(['the arguments of the call to "forecast" are not JSON']);
    expect(violations("length")).toEqual([]);
  },
);

test("errors take the dialect's form", () => {
  const ending = (format, dialect) =>
    dataOf(framesOf(read(format, [], contextOf({}, dialect)).endEarly(failure)));
  const error = { message: "It broke", type: "server_error" };
  expect(ending("chat", {})).toMatchObject([{ error }, "[DONE]"]);
  expect(ending("chat", { chatDoneAfterError: false })).toMatchObject([{ error }]);
  expect(ending("messages", {})).toMatchObject([{ error: { type: "overloaded_error" } }]);
  const event = { type: "error", message: "It broke", code: "server_error", error };
  const failed = { type: "response.failed", response: { status: "failed", error: { message: "It broke" } } };
  expect(ending("responses", {})).toMatchObject([event, failed]);
  expect(ending("responses", { responsesFailure: "error" })).toMatchObject([event]);
  expect(ending("responses", { responsesFailure: "failed" })).toMatchObject([failed]);
});

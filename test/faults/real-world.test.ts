import { afterAll, describe, expect, test } from "vitest";
import { QUIRK_FORMATS } from "../../src/faults/index.js";
import { startTape } from "../../src/index.js";
import { tryParse } from "../../src/support/json.js";
import { ENDPOINTS } from "../support/targets.js";
import { CHUNKS, call, endingOf, lastEntry, TEXT, textOf } from "./client.js";

const CHAT = { provider: "openai", format: "chat" };
const MESSAGES = { provider: "anthropic", format: "messages" };
const TOOL_CALLS = [
  { name: "forecast", arguments: { city: "Oslo", days: 3, units: "metric" } },
  { name: "clock", arguments: {} },
];

const tape = await startTape();
tape.reply("tools", { toolCalls: TOOL_CALLS }).reply({ chunks: CHUNKS });
afterAll(() => tape.close());

const faulted = (endpoint, fault, prompt) => call(tape.scope(), endpoint, { fault, prompt });

describe("failures seen at providers and gateways", () => {
  test("overload inside a 200, before any output", async () => {
    const fault = { type: "error", after: 0, errorType: "overloaded_error", message: "Overloaded" };
    const { status, events, error } = await faulted(MESSAGES, fault);
    expect({ status, events }).toEqual({ status: 200, events: [] });
    expect(error.error.error).toMatchObject({ type: "overloaded_error", message: "Overloaded" });
  });

  test.each(["chat", "responses"])("a rate limit inside a 200, in %s", async (format) => {
    const fault = { type: "error", code: "rate_limit_exceeded", message: "Slow down" };
    const { status, error } = await faulted({ provider: "openai", format }, fault);
    expect([status, error.code, error.message]).toEqual([200, "rate_limit_exceeded", "Slow down"]);
  });

  test("an error outside SSE framing", async () => {
    const raw = '{\n  "error": {"code": 503}\n}\n';
    const seen = await faulted(CHAT, [
      { type: "insert", after: 2, raw },
      { type: "truncate", after: 2 },
    ]);
    expect(seen.text.endsWith(`\n\n${raw}`)).toBe(true);
    expect([seen.events.length, seen.error]).toEqual([2, undefined]);
  });

  test("bytes that are not UTF-8", async () => {
    const { reads } = await faulted(CHAT, { type: "insert", after: 0, raw: "//4KCg==", encoding: "base64" });
    expect([...Buffer.concat(reads).subarray(0, 4)]).toEqual([0xff, 0xfe, 10, 10]);
  });

  test("an empty 200", async () => {
    const { status, text, error } = await faulted(CHAT, { type: "truncate", after: 0 });
    expect([status, text, error]).toEqual([200, "", undefined]);
  });

  test("pings with no content, until the client gives up", async () => {
    const scope = tape.scope({ providers: { openai: { heartbeatMs: 5 } } });
    const response = await fetch(`${scope.baseURL("openai")}/completions`, {
      method: "POST",
      headers: { authorization: "Bearer key", "x-tokentape-fault": '{"type":"stall","after":0}' },
      body: JSON.stringify({ model: "m", prompt: "Hello", stream: true }),
    });
    let text = "";
    for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
      text += piece;
      if (text.split("\n\n").length > 3) break;
    }
    expect(text).toMatch(/^(: heartbeat\n\n){3,}$/);
    expect((await lastEntry(scope)).events).toBe(0);
  });

  test.each([
    ["crlf", /^(data: .*\r\n\r\n)+$/],
    ["no-space", /^(data:\S.*\n\n)+$/],
    ["comments", /^(:.*\n\n:.*\ndata: .*\n\n)+$/],
    ["ids", /^(id: \d+\ndata: .*\n\n)+$/],
  ])("framing with %s", async (style, pattern) => {
    const seen = await faulted(CHAT, { type: "reframe", style });
    expect(seen.text).toMatch(pattern);
    expect(textOf(seen.events)).toBe(TEXT);
  });

  test.each(["split", { type: "split", bytes: 1 }])(
    "a character split across reads, by %j",
    async (fault) => {
      const { reads, events } = await faulted(CHAT, fault);
      expect(reads.map(String).join("")).toContain("\uFFFD");
      expect(textOf(events)).toBe(TEXT);
    },
  );

  test.each([502, 520, 524])("an HTML page with status %i", async (status) => {
    const { error, headers, text } = await faulted(CHAT, { type: "status", status });
    expect([error.status, headers.get("content-type")]).toEqual([status, "text/html; charset=UTF-8"]);
    expect(text).toMatch(new RegExp(`^<!DOCTYPE html>.*<title>${status}: `, "s"));
  });

  test("a Retry-After of days", async () => {
    const { headers } = await faulted(CHAT, { type: "status", status: 429, retryAfterMs: 3 * 86_400_000 });
    expect(headers.get("retry-after")).toBe("259200");
  });
});

const fragmentsOf = (events) => events.flatMap(({ choices }) => choices?.[0]?.delta.tool_calls ?? []);

/** Each call's arguments, joined from its fragments. */
function argumentsOf(events) {
  const calls = new Map();
  const add = (key, piece) => calls.set(key, (calls.get(key) ?? "") + piece);
  for (const fragment of fragmentsOf(events)) add(fragment.index, fragment.function.arguments);
  for (const { type, delta, index, item_id } of events) {
    if (type === "response.function_call_arguments.delta") add(item_id, delta);
    if (delta?.type === "input_json_delta") add(index, delta.partial_json);
  }
  return [...calls.values()];
}

/** Each check gets the faulted call, and the same call with no fault. */
const TEXT_QUIRKS = {
  "event-after-end": ({ events }, clean) => {
    const added = { type: "response.rate_limits.updated", sequence_number: clean.events.length };
    expect(events).toMatchObject([...clean.events, added]);
  },
  "error-then-done": ({ wire, error, events }) => {
    expect(JSON.parse(wire.at(-2)).error.message).toBe(error.message);
    expect([textOf(events), wire.at(-1)]).toEqual([CHUNKS[0], "[DONE]"]);
  },
  "long-line": ({ wire, events }) => {
    expect(wire[0].length).toBeGreaterThan(65_536);
    expect(textOf(events)).toBe(TEXT);
  },
  "empty-choices": ({ events }, clean) => {
    expect(events).toEqual([expect.objectContaining({ choices: [] }), ...clean.events]);
  },
  "no-delta": ({ events }, clean) => {
    expect(events[1].choices[0]).not.toHaveProperty("delta");
    expect(events.toSpliced(1, 1)).toEqual(clean.events);
  },
  "no-finish-reason": ({ events }, clean) => {
    expect([clean.events.some(endingOf), events.some(endingOf)]).toEqual([true, false]);
    expect(textOf(events)).toBe(TEXT);
  },
  "changing-item-ids": ({ events }) => {
    const ids = events.flatMap(
      ({ item, item_id, response }) => item?.id ?? item_id ?? response.output[0]?.id ?? [],
    );
    expect(ids.length).toBeGreaterThan(CHUNKS.length);
    expect(new Set(ids).size).toBe(ids.length);
  },
  "running-usage": ({ events }) => {
    const counts = events.map(({ usage }) => usage.completion_tokens);
    expect(counts).toEqual(counts.toSorted((a, b) => a - b));
    expect(new Set(counts).size).toBeGreaterThanOrEqual(CHUNKS.length);
  },
};

const TOOL_QUIRKS = {
  "tool-no-index": ({ events }, clean) => {
    expect(fragmentsOf(events)).toStrictEqual(fragmentsOf(clean.events).map(({ index: _, ...rest }) => rest));
  },
  "tool-blank-id": ({ events }, clean) => {
    const labels = (list, blank) =>
      fragmentsOf(list).map((call) => [call.id ?? blank, call.function.name ?? blank]);
    expect(labels(events)).toEqual(labels(clean.events, ""));
  },
  "unfinished-tool-arguments": ({ events }, clean) => {
    const joined = argumentsOf(events);
    expect(argumentsOf(clean.events).map(tryParse)).toEqual(TOOL_CALLS.map((call) => call.arguments));
    expect(joined.map(tryParse)).toEqual([undefined, undefined]);
    expect(events.map(endingOf)).toEqual(clean.events.map(endingOf));
    const { response } = events.at(-1);
    if (response) expect(response.output.map((item) => item.arguments)).toEqual(joined);
  },
  "stop-on-tool-turn": ({ events }, clean) => {
    expect(events.map(endingOf).join("")).toMatch(/^(stop|end_turn)$/);
    expect(argumentsOf(events)).toEqual(argumentsOf(clean.events));
  },
};

describe.each(Object.keys(QUIRK_FORMATS))("the quirk %s", (name) => {
  const fault = { type: "quirk", name };
  const endpoints = ENDPOINTS.filter(({ format }) => QUIRK_FORMATS[name].includes(format));

  test.each(endpoints)("on $provider $format", async (endpoint) => {
    const prompt = name in TOOL_QUIRKS ? "tools" : "Hello";
    const scope = tape.scope();
    const seen = await call(scope, endpoint, { fault, prompt });
    (TOOL_QUIRKS[name] ?? TEXT_QUIRKS[name])(seen, await faulted(endpoint, undefined, prompt));
    expect((await lastEntry(scope)).faults).toMatchObject([fault]);
  });
});

test.each(Object.keys(TOOL_QUIRKS))("the quirk %s does not fire on a text answer", async (name) => {
  const scope = tape.scope();
  const seen = await call(scope, CHAT, { fault: { type: "quirk", name } });
  expect(seen.text).toBe((await faulted(CHAT)).text);
  expect((await lastEntry(scope)).unreached).toEqual([{ type: "quirk", name }]);
});

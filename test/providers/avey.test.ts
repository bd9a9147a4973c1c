import { describe, expect, test, vi } from "vitest";
import { manualClock } from "../support/clock.js";
import { caughtUp, post, readerOf, tapeFor } from "../support/http.js";
import { said, sharedTape } from "../support/targets.js";
import { DONE, exchange, refusalOf } from "../support/wire.js";

const shared = sharedTape();
const request = { model: "olive", messages: said("Tides"), stream: true };
const chat = (fields) => exchange(`${shared.tape.url}/llm/chat/completions`, { ...request, ...fields });
const responses = (fields) =>
  exchange(`${shared.tape.url}/llm/responses`, { model: "olive", input: "Tides", ...fields });
const tokens = (count) => "abc ".repeat(count);

test("Chat sends all its reasoning, then the content, then [DONE]", async () => {
  const { events, text } = await chat({});
  const kinds = events.map(({ choices: [{ delta }] }) =>
    delta.reasoning_content ? "r" : delta.content && "c",
  );
  expect(kinds.join("")).toMatch(/^r+c+$/);
  expect(text).toMatch(DONE);
});

test.each([undefined, { include_usage: true }, { include_usage: false }])(
  "usage comes once, last, with one empty delta (stream_options %j)",
  async (stream_options) => {
    const { events } = await chat({ stream_options });
    expect(events.filter(({ usage }) => usage)).toEqual([events.at(-1)]);
    expect(events.at(-1).choices.map(({ delta }) => delta)).toEqual([{}]);
  },
);

test.each([
  [undefined, "completed"],
  [20, "incomplete"],
])("a Responses stream with the limit %s ends %s, with no [DONE]", async (max_output_tokens, status) => {
  const { events, text } = await responses({ stream: true, max_output_tokens });
  expect(events.at(-1)).toMatchObject({ type: `response.${status}`, response: { status } });
  expect(text).not.toContain("[DONE]");
});

test.each([
  [undefined, true, true],
  ["flat", true, false],
  ["nested", false, true],
])(
  "an error event of the shape %s has its details flat: %s, nested: %s",
  async (responsesErrorShape, ...has) => {
    shared.tape.configure({
      providers: { avey: { dialect: responsesErrorShape && { responsesErrorShape } } },
    });
    shared.tape.fail("error");
    const { message, error } = (await responses({ stream: true })).events.at(-1);
    expect([message, error?.message].map((text) => text === "the request failed; retry later")).toEqual(has);
  },
);

describe("limits", () => {
  test.each([undefined, 50_000])(
    "output stops at 16,384 tokens, when asked for %s",
    async (max_output_tokens) => {
      const { json } = await responses({ input: "Tides, in 20000 words", max_output_tokens });
      expect(json).toMatchObject({ status: "incomplete", usage: { output_tokens: 16_384 } });
    },
  );

  test("input, reasoning and answer share 65,536 tokens", async () => {
    const { status, usage } = (await responses({ input: tokens(65_500) })).json;
    expect([status, usage.total_tokens]).toEqual(["incomplete", 65_536]);
    expect(usage.output_tokens_details.reasoning_tokens).toBeGreaterThan(0);
  });

  test("a stream whose input is over the context gets an ordinary HTTP error", async () => {
    const reply = await chat({ messages: said(tokens(65_536)) });
    expect(reply).toMatchObject(refusalOf("messages"));
    expect(reply.json.error.code).toBe("context_length_exceeded");
  });
});

describe("silence", () => {
  /** Starts a request whose first token takes `firstTokenMs`, on a clock that the test moves. */
  async function begin(firstTokenMs, { stream = true, ...options } = {}) {
    const clock = manualClock();
    const pace = { firstTokenMs, jitter: 0, tokensPerSecond: 1e6 };
    const tape = await tapeFor({ clock, speed: 1, pace, ...options });
    const arrival = tape.nextRequest();
    const pending = post(`${tape.url}/llm/chat/completions`, { ...request, stream });
    const entry = await arrival;
    await vi.waitFor(() => expect(entry.source).toBe("generated"));
    return { tape, clock, pending, entry };
  }

  test.each([
    [999, 0],
    [3500, 3],
    [800_500, 800],
  ])("a gap of %d ms gets %d heartbeats, which keep the stream open", async (gap, count) => {
    const { clock, pending } = await begin(gap);
    clock.advance(gap + 1);
    const text = await (await pending).text();
    expect(text.split("\n\n: heartbeat").length - 1).toBe(count);
    expect(text).toMatch(DONE);
  });

  test("700 seconds without a byte end a stream", async () => {
    const { tape, clock, pending, entry } = await begin(800_000, {
      providers: { avey: { heartbeatMs: null } },
    });
    const stream = readerOf(await pending);
    await stream.until("assistant");
    clock.advance(699_999);
    await caughtUp(tape);
    expect(entry.outcome).toBe("streaming");
    clock.advance(1);
    await expect(stream.until(undefined)).rejects.toThrow();
  });

  test.each([
    [699_000, 200],
    [701_000, "no response"],
  ])("a plain request has no heartbeats: after %d ms it gets %s", async (wait, expected) => {
    const { clock, pending } = await begin(wait, { stream: false });
    clock.advance(wait + 1);
    expect((await pending.catch(() => ({ status: "no response" }))).status).toBe(expected);
  });

  test("a client that leaves is counted the tokens generated until then", async () => {
    const rules = [{ reply: { chunks: ["one", "two", "six", "ten"] } }];
    const clock = manualClock();
    const pace = { firstTokenMs: 100, tokensPerSecond: 10, jitter: 0 };
    const tape = await tapeFor({ clock, speed: 1, pace, rules });
    const stream = readerOf(await post(`${tape.url}/llm/chat/completions`, request));
    clock.advance(250);
    await stream.until("two");
    await stream.cancel();
    expect(await tape.requests[0].ended).toMatchObject({ outcome: "aborted", tokens: 2 });
  });
});

test("it needs a key, and serves only olive", async () => {
  expect((await exchange(`${shared.tape.url}/llm/chat/completions`, request, "")).status).toBe(401);
  expect((await chat({ model: "gpt-5" })).json.error.code).toBe("model_not_found");
});

import { afterAll, describe, expect, test } from "vitest";
import { startTape } from "../../src/index.js";
import { ENDPOINTS } from "../support/targets.js";
import { CHUNKS, call, textOf } from "./client.js";

const tape = await startTape();
tape.reply({ chunks: CHUNKS });
afterAll(() => tape.close());

const faulted = (provider, format, fault, settings) =>
  call(tape.scope(settings), { provider, format }, { fault });

function kindOf(data) {
  if (data === "[DONE]") return data;
  const { type, error } = JSON.parse(data);
  return type ?? (error ? "error object" : "chunk");
}

describe("an in-stream error", () => {
  test.each([
    ["avey", "chat", ["error object"]],
    ["avey", "responses", ["error"]],
    ["leiolai", "chat", ["error object"]],
    ["leiolai", "completions", ["error object"]],
    ["leiolai", "responses", ["response.failed"]],
    ["leiolai", "messages", ["error"]],
    ["openai", "chat", ["error object", "[DONE]"]],
    ["openai", "completions", ["error object", "[DONE]"]],
    ["openai", "responses", ["error", "response.failed"]],
    ["anthropic", "messages", ["error"]],
  ])("ends %s %s with %j", async (provider, format, ending) => {
    const { wire } = await faulted(provider, format, { type: "error", after: 5 });
    expect(wire.slice(5).map(kindOf)).toEqual(ending);
  });

  test("has Avey's documented message", async () => {
    expect((await faulted("avey", "chat", "error")).error.message).toBe("the request failed; retry later");
  });

  test.each(["chat", "responses"])("is an HTTP error before Avey's first %s event", async (format) => {
    const { status, headers, error } = await faulted("avey", format, { type: "error", after: 0 });
    expect([status, headers.get("content-type")]).toEqual([500, "application/json"]);
    expect(error.error.message).toBe("the request failed; retry later");
  });
});

describe.each(["error", "filter", "length"])("%s carries on", (type) => {
  test.each(["leiolai", "avey", "openai"])(
    "the id and sequence numbers of %s Responses",
    async (provider) => {
      const events = (await faulted(provider, "responses", { type, after: 6 })).wire.map((data) =>
        JSON.parse(data),
      );
      expect(events.length).toBeGreaterThan(6);
      expect(events.map((event) => event.sequence_number)).toEqual([...events.keys()]);
      expect(new Set(events.flatMap(({ response }) => response?.id ?? [])).size).toBe(1);
      expect(new Set(events.flatMap(({ item, item_id }) => item?.id ?? item_id ?? [])).size).toBe(1);
    },
  );
});

test.each(ENDPOINTS.filter(({ format }) => format === "chat" || format === "completions"))(
  "an early ending carries on the id of $provider $format",
  async ({ provider, format }) => {
    const { events, wire } = await faulted(provider, format, { type: "length", after: 3 });
    expect(events.length).toBeGreaterThan(3);
    expect(new Set(events.map(({ id }) => id)).size).toBe(1);
    expect(wire.at(-1)).toBe("[DONE]");
  },
);

describe("a stall", () => {
  const timing = { heartbeatMs: 20, readTimeoutMs: 150 };
  const settings = { providers: { avey: timing } };

  test("outlasts Avey's read timeout while heartbeats flow", async () => {
    const seen = await faulted("avey", "chat", { type: "stall", after: 2, ms: 300 }, settings);
    expect(seen.error).toBeUndefined();
    expect(seen.text).toContain(": heartbeat\n\n: heartbeat\n\n");
    expect(textOf(seen.events)).toBe(CHUNKS.join(""));
  });

  test("meets the read timeout without them", async () => {
    const seen = await faulted("avey", "chat", { type: "stall", after: 2, heartbeats: false }, settings);
    expect(String(seen.error)).toContain("terminated");
    expect(seen.text).not.toContain("heartbeat");
    expect(seen.events).toHaveLength(2);
  });

  test("meets it on a plain reply", async () => {
    const options = { fault: "stall", stream: false };
    const seen = await call(tape.scope(settings), { provider: "avey", format: "chat" }, options);
    expect(String(seen.error)).toContain("terminated");
    expect(seen.text).not.toContain("heartbeat");
  });
});

describe("status", () => {
  test("takes each provider's shape", async () => {
    const openai = await faulted("openai", "chat", { type: "status", status: 429 });
    expect(openai.error.code).toBe("rate_limit_exceeded");
    const anthropic = await faulted("anthropic", "messages", { type: "status", status: 529 });
    expect(anthropic.error.error.error).toEqual({ type: "overloaded_error", message: "Overloaded" });
  });

  test("rounds retry-after up", async () => {
    const { headers } = await faulted("avey", "chat", { type: "status", status: 429, retryAfterMs: 1001 });
    expect([headers.get("retry-after-ms"), headers.get("retry-after")]).toEqual(["1001", "2"]);
  });

  test.each([
    [{ error: "quota" }, {}, '{"error":"quota"}', "application/json"],
    ["no healthy upstream", {}, "no healthy upstream", "text/plain; charset=utf-8"],
    ["{}", { "Content-Type": "text/x-own" }, "{}", "text/x-own"],
  ])("sends the body %j with the headers %j", async (body, headers, text, type) => {
    const seen = await faulted("avey", "chat", { type: "status", status: 503, body, headers });
    expect([seen.status, seen.text, seen.headers.get("content-type")]).toEqual([503, text, type]);
  });
});

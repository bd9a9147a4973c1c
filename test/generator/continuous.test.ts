import { expect, test } from "vitest";
import { joinFrames } from "../../src/core/frame.js";
import { parseEvents } from "../../src/framing/sse.js";
import { continuousRoute } from "../../src/protocols/continuous.js";
import { ContinuousSessions } from "../../src/sources/emulated/continuous.js";
import { Random } from "../../src/support/random.js";
import { PROFILE, refusalOf } from "./support.js";

const eventsOf = (chain) =>
  parseEvents(joinFrames(chain.frames).toString()).map(({ data }) => JSON.parse(data));

function open({ sessions = new ContinuousSessions(), ...options } = {}) {
  let now = 5000;
  const timers = new Set();
  const clock = {
    now: () => now,
    at(deadline, callback) {
      const timer = { deadline, callback };
      timers.add(timer);
      return () => timers.delete(timer);
    },
  };
  const client = new AbortController();
  const reply = sessions.start({
    profile: PROFILE,
    request: { input: "volcanoes" },
    random: new Random(""),
    pace: { firstTokenMs: 100, tokensPerSecond: 1e9, jitter: 0 },
    clock,
    signal: client.signal,
    ...options,
  });
  const session = { sessions, reply, timers, client, id: eventsOf(reply.body)[0].id, chain: reply.body };
  const read = async (count) => {
    const events = [];
    while (events.length < count) {
      const next = session.chain.next();
      for (const timer of timers) {
        timers.delete(timer);
        now = timer.deadline;
        timer.callback();
      }
      session.chain = await next;
      events.push(...eventsOf(session.chain));
    }
    return events;
  };
  return Object.assign(session, { read });
}

const said = (events) => events.map(({ delta }) => delta ?? "").join("");

test("routes come from the profile", () => {
  const route = (path, method = "POST") =>
    continuousRoute(PROFILE.continuous, method, `/v1/continuous/sessions${path}`);
  expect(route("")).toEqual({ action: "start" });
  expect(route("/a/context")).toEqual({ action: "context", id: "a" });
  expect(route("/a/stop")).toEqual({ action: "stop", id: "a" });
  expect([route("", "GET"), route("/a"), route("x/a/stop"), route("/a/b/stop")].filter(Boolean)).toEqual([]);
});

test("output is scripted first, then goes on at a capped rate", async () => {
  const session = open({ canned: { chunks: ["Hi", "!"] } });
  expect(session.reply).toMatchObject({ isLive: true, headers: { "x-tokentape-provisional": "true" } });
  expect(session.timers.size).toBe(0);
  expect(said(await session.read(41))).toMatch(/^Hi! \w.*volcanoes/);
  expect(session.chain.frames[0].at).toBe(100 + 40 * 5);
});

test("new context is acknowledged, and turns the output", async () => {
  const session = open();
  await session.read(3);
  session.sessions.addContext(session.id, { input: [{ role: "user", content: "glaciers" }] }, undefined);
  const events = await session.read(40);
  expect(events[0].type).toBe("context.accepted");
  expect(said(events)).toContain("glaciers");
  expect(said(events)).not.toContain("volcanoes");
});

test("stop ends a waiting stream at once, with its usage", async () => {
  const session = open({ canned: { chunks: ["a", "b"] } });
  await session.read(2);
  const waiting = session.chain.next();
  session.sessions.stop(session.id);
  expect(eventsOf(await waiting)).toMatchObject([{ type: "session.stopped", usage: { output_tokens: 2 } }]);
  expect([(await waiting).ending, session.timers.size]).toEqual(["finish", 0]);
  expect(refusalOf(() => session.sessions.stop(session.id)).status).toBe(404);
});

test("a client that leaves frees the session and its timer", () => {
  const { sessions, id, chain, client, timers } = open();
  chain.next();
  expect(timers.size).toBe(1);
  client.abort();
  expect(timers.size).toBe(0);
  expect(refusalOf(() => sessions.addContext(id, { input: "x" }, undefined)).status).toBe(404);
});

test("identical starts get different ids", () => {
  const { sessions, id } = open();
  expect(open({ sessions }).id).not.toBe(id);
});

test.each([{}, { input: "" }, { input: 3 }, { input: [] }])("%j is refused", (request) => {
  expect(refusalOf(() => open({ request }))).toMatchObject({ status: 400, details: { param: "input" } });
});

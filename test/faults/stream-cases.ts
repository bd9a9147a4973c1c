import { expect } from "vitest";
import { EARLY_ENDINGS, endingOf, textOf, visible } from "./client.js";

/** Inside the text in every format. */
const AFTER = 6;
const WAIT_MS = 60;
/** A timer may fire a little early by another clock. */
const SLACK_MS = 5;

function expectWire(seen, wire) {
  expect(seen.wire).toEqual(wire);
  expect(seen.events).toEqual(visible(wire));
}

function expectQuiet(seen, wire) {
  expect(seen.error).toBeUndefined();
  expectWire(seen, wire);
}

function expectLostConnection(seen, clean) {
  expect(seen.status).toBe(200);
  expect(String(seen.error)).toMatch(/terminated|connection/i);
  expectWire(seen, clean.wire.slice(0, AFTER));
}

function earlyEnding(type) {
  return (seen, clean, { format }) => {
    const before = clean.wire.slice(0, AFTER);
    expect(seen.error).toBeUndefined();
    expect(seen.wire.slice(0, AFTER)).toEqual(before);
    expect(textOf(seen.events)).toBe(textOf(visible(before)));
    expect(seen.events.map(endingOf).filter(Boolean)).toEqual([EARLY_ENDINGS[type][format]]);
  };
}

/** Each fault, with a check of what the client saw against what it sees with no fault. */
export const STREAM_CASES = [
  [{ type: "status", status: 429 }, (seen) => expect(seen.error.constructor.name).toBe("RateLimitError")],
  [
    { type: "delay", ms: WAIT_MS },
    (seen, clean) => {
      expectQuiet(seen, clean.wire);
      expect(seen.headAt - seen.startedAt).toBeGreaterThan(WAIT_MS - SLACK_MS);
    },
  ],
  [
    { type: "error", after: AFTER, message: "out of order" },
    (seen, clean) => {
      const before = clean.wire.slice(0, AFTER);
      expect(seen.status).toBe(200);
      expect(seen.wire.slice(0, AFTER)).toEqual(before);
      // The SDK raises an error event, and only yields response.failed.
      const failed = seen.events.find(({ type }) => type === "response.failed");
      expect(seen.events.filter((event) => event !== failed)).toEqual(visible(before));
      expect((seen.error ?? failed.response.error).message).toContain("out of order");
    },
  ],
  [{ type: "filter", after: AFTER }, earlyEnding("filter")],
  [{ type: "length", after: AFTER }, earlyEnding("length")],
  [
    { type: "stall", after: AFTER, ms: WAIT_MS },
    (seen, clean) => {
      expectQuiet(seen, clean.wire);
      expect(seen.endedAt - seen.startedAt).toBeGreaterThan(WAIT_MS - SLACK_MS);
    },
  ],
  [{ type: "truncate", after: AFTER }, (seen, clean) => expectQuiet(seen, clean.wire.slice(0, AFTER))],
  [{ type: "disconnect", after: AFTER }, expectLostConnection],
  [{ type: "reset", after: AFTER }, expectLostConnection],
  [
    { type: "cut", after: AFTER },
    (seen, clean) => {
      expectWire(seen, clean.wire.slice(0, AFTER));
      const fragment = seen.text.match(/data: (.+)$/)[1].replace(/\uFFFD$/, "");
      expect(fragment.length).toBeLessThan(clean.wire[AFTER].length);
      expect(clean.wire[AFTER].slice(0, fragment.length)).toBe(fragment);
    },
  ],
  [
    { type: "malformed", after: AFTER },
    (seen, clean) => {
      expect(seen.error).toBeInstanceOf(SyntaxError);
      expect(seen.events).toEqual(visible(clean.wire.slice(0, AFTER)));
    },
  ],
  [{ type: "drop", after: AFTER }, (seen, { wire }) => expectQuiet(seen, wire.toSpliced(AFTER, 1))],
  [
    { type: "duplicate", after: AFTER },
    (seen, { wire }) => expectQuiet(seen, wire.toSpliced(AFTER, 0, wire[AFTER])),
  ],
  [
    { type: "swap", after: AFTER },
    (seen, { wire }) => expectQuiet(seen, wire.toSpliced(AFTER, 2, wire[AFTER + 1], wire[AFTER])),
  ],
  [
    { type: "insert", after: AFTER, raw: ": inserted\n\n" },
    (seen, clean) => {
      expectQuiet(seen, clean.wire);
      expect(seen.text.split(": inserted\n\n")[0].match(/^data:/gm)).toHaveLength(AFTER);
    },
  ],
  [
    { type: "split", bytes: 61 },
    (seen, clean) => {
      expectQuiet(seen, clean.wire);
      expect(seen.text).toBe(clean.text);
      expect(seen.reads.length).toBeGreaterThan(clean.wire.length);
    },
  ],
  [
    { type: "coalesce" },
    (seen, clean) => {
      expectQuiet(seen, clean.wire);
      expect(seen.reads).toHaveLength(1);
    },
  ],
  [
    { type: "reframe" },
    (seen, clean) => {
      expectQuiet(seen, clean.wire);
      expect(seen.text).toMatch(/^: keep-alive\r\n.*\r\nid:0\r\n.*data:{/s);
    },
  ],
  [
    { type: "quirk", name: "long-line" },
    (seen, clean) => {
      expect(seen.error).toBeUndefined();
      expect(seen.wire[0].length).toBeGreaterThan(64 * 1024);
      expect(seen.events[0]).toMatchObject(clean.events[0]);
      expect(seen.events.slice(1)).toEqual(clean.events.slice(1));
    },
  ],
].map(([fault, check]) => ({ type: fault.type, fault, check }));

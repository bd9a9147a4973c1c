import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { bytesOf, joinFrames, packFrames } from "../../src/core/frame.js";
import { plainReply } from "../../src/core/reply.js";
import { applyFaults, parseFaults } from "../../src/faults/index.js";
import { parseEvents, sse } from "../../src/framing/sse.js";
import { STANDARD_DIALECT } from "../../src/protocols/dialect.js";
import { operationAt } from "../support/operations.js";

const profile = { dialect: STANDARD_DIALECT, streamErrorMessage: "failed" };
const COUNT = 6;
const TEXTS = Array.from({ length: COUNT }, (_, n) => [
  `data: {"n":${n},"text":"é😀"}\n\n`,
  ": ping\n\n",
]).flat();
const WHOLE = TEXTS.join("");
const FRAMES = packFrames(
  TEXTS.map((content, index) => ({
    at: index * 10,
    content,
    isEvent: index % 2 === 0,
    tokens: 1 - (index % 2),
  })),
).map(Object.freeze);

/** The stream in chains of `size` frames. `pulled` counts the chains asked for. */
function source({ size = FRAMES.length, isLive = false } = {}) {
  const reply = { status: 200, headers: {}, headAt: 0, framing: sse, isLive, pulled: 0 };
  const chainAt = (from) => {
    const frames = Object.freeze(FRAMES.slice(from, from + size));
    if (from + size >= FRAMES.length) return { frames, ending: "finish" };
    const next = () => {
      reply.pulled++;
      return isLive ? Promise.resolve(chainAt(from + size)) : chainAt(from + size);
    };
    return { frames, next };
  };
  reply.body = chainAt(0);
  return reply;
}

/** Walks a faulted reply as a player would, noting how many events had gone when each fault fired. */
async function play(reply, faults) {
  const frames = [];
  const fired = [];
  const events = () => frames.filter(({ isEvent }) => isEvent).length;
  const context = {
    profile,
    operation: operationAt("/any"),
    fired: ({ type }) => fired.push(`${type}@${events()}`),
  };
  const { body, headMarkers = [], status } = applyFaults(reply, parseFaults(faults, "faults"), context);
  for (const marker of headMarkers) marker.reached?.();
  let chain = body;
  for (; ; chain = await chain.next()) {
    for (const frame of chain.frames) {
      frame.marker?.reached?.();
      frames.push(frame);
    }
    if (!chain.next) break;
  }
  const text = joinFrames(frames).toString();
  const seen = parseEvents(text).map(({ data }) => data.match(/^{"n":(\d).*}$/)?.[1] ?? "!");
  return { status, frames, text, seen: seen.join(""), fired, events: events(), ending: chain.ending };
}

const at = (type, after, options) => ({ type, after, ...options });

describe.each([
  ["one chain", {}],
  ["a lazy chain", { size: 3 }],
  ["a live chain", { size: 1, isLive: true }],
])("on %s", (_name, shape) => {
  test.each([
    [[at("drop", 2)], "01345", ["drop@2"]],
    [[at("duplicate", 5)], "0123455", ["duplicate@6"]],
    [[at("swap", 0)], "102345", ["swap@0"]],
    [[at("malformed", 1)], "0!2345", ["malformed@1"]],
    [[at("cut", 2)], "01", ["cut@2"]],
    [[at("error", 2)], "01!", ["error@2"]],
    [[at("reset", COUNT)], "012345", ["reset@6"]],
    [[at("stall", COUNT)], "012345", ["stall@6"]],
    [[at("reset", 4), at("drop", 1)], "0234", ["drop@1", "reset@4"]],
    [[at("reset", 3), at("insert", 1, { raw: "data: x\n\n" })], "0!1", ["insert@1", "reset@3"]],
    [[at("truncate", 2), at("drop", 2), at("stall", 3)], "01", ["truncate@2"]],
    [
      [at("reset", 2), at("error", 2), at("insert", 2, { raw: "x" }), at("stall", 2)],
      "01",
      ["stall@2", "insert@2", "reset@2"],
    ],
    [["split", "reframe", at("disconnect", 3)], "012", ["split@0", "reframe@0", "disconnect@3"]],
    [[at("reset", 1), "status", "status", "delay"], "", ["delay@0", "status@0"]],
  ])("%j delivers %s", async (faults, seen, fired) => {
    expect(await play(source(shape), faults)).toMatchObject({ seen, fired });
  });

  test.each([
    ...["error", "stall", "truncate", "disconnect", "reset"].map((type) => at(type, COUNT + 1)),
    ...["cut", "malformed", "drop", "duplicate"].map((type) => at(type, COUNT)),
    at("swap", COUNT - 1),
    at("truncate", -COUNT - 1),
    at("length", 1),
  ])("%j does not fire, and changes nothing", async (fault) => {
    expect(await play(source(shape), fault)).toMatchObject({ text: WHOLE, fired: [], ending: "finish" });
  });
});

test("a negative position counts from the end of a lazy chain", async () => {
  const played = await play(source({ size: 1 }), [at("truncate", -1), at("stall", -1)]);
  expect(played).toMatchObject({ seen: "01234", fired: ["stall@5", "truncate@5"] });
});

test("a chain is read no further than the fault needs", async () => {
  const reply = source({ size: 2 });
  await play(reply, ["split", "reframe", at("reset", 2)]);
  expect(reply.pulled).toBe(1);
});

test("a live event is passed on before the next one is asked for", () => {
  const reply = source({ size: 1, isLive: true });
  const faults = parseFaults(["split", "drop", "swap", at("error", 2), "stall", at("cut", 3)], "faults");
  const { body } = applyFaults(reply, faults, { profile, operation: operationAt("/any"), fired() {} });
  expect(joinFrames(body.frames).toString()).toBe(TEXTS[0]);
  expect(reply.pulled).toBe(0);
});

test("frames that a fault leaves alone are the source's own", async () => {
  const { frames } = await play(source(), at("drop", 2));
  expect(FRAMES.filter((frame) => !frames.includes(frame))).toEqual([FRAMES[4]]);
});

test("split cuts each non-ASCII character, and waits there", async () => {
  const { frames, text } = await play(source(), "split");
  const inside = frames.filter((frame) => (bytesOf(frame)[0] & 0xc0) === 0x80);
  expect(text).toBe(WHOLE);
  expect(inside.map(({ marker }) => marker.pause.ms)).toEqual(Array(COUNT * 2).fill(1));
  expect(frames.filter(({ tokens }) => tokens).map(({ isEvent }) => isEvent)).toEqual(
    Array(COUNT).fill(true),
  );
});

test("split makes its pieces lazily", () => {
  const reply = plainReply(200, "x".repeat(1_000_000));
  const { body } = applyFaults(reply, [{ type: "split", bytes: 1 }], {
    profile,
    operation: operationAt("/any"),
    fired() {},
  });
  expect(body.frames.length).toBeLessThan(1000);
});

test("coalesce sends every byte at the last frame's time, with no marker between", async () => {
  const { frames, text, fired } = await play(source({ size: 1 }), ["coalesce", at("stall", 3, { ms: 5 })]);
  expect({ text, fired }).toEqual({ text: WHOLE, fired: ["coalesce@0", "stall@0"] });
  expect(new Set(frames.slice(2).map(({ at, marker }) => marker ?? at))).toEqual(new Set([FRAMES.at(-1).at]));
});

test("reframe keeps a byte order mark first, and a value's own space", async () => {
  const content = "\uFEFFdata:  a\ndata: b\n\n";
  const frames = packFrames([{ at: 0, content, isEvent: true, tokens: 0 }]);
  const { text } = await play({ ...source(), body: { frames, ending: "finish" } }, "reframe");
  expect(text).toBe("\uFEFF: keep-alive\r\n\r\n: processing\r\nid:0\r\ndata:  a\r\ndata:b\r\n\r\n");
});

test("any mix of faults gives the same result however the source is batched, and counts its events", async () => {
  const placed = ["error", "stall", "truncate", "reset", "cut", "malformed", "drop", "duplicate", "swap"];
  const fault = fc.oneof(
    fc.record({ type: fc.constantFrom(...placed), after: fc.nat(COUNT + 1) }),
    fc.record({ type: fc.constant("split"), bytes: fc.integer({ min: 1, max: 40 }) }),
    fc.constantFrom("coalesce", "reframe", ...placed),
  );
  const chain = fc.record({ size: fc.integer({ min: 1, max: 5 }), isLive: fc.boolean() });
  await fc.assert(
    fc.asyncProperty(fc.array(fault, { maxLength: 4 }), chain, async (faults, shape) => {
      const { frames: _, ...whole } = await play(source(), faults);
      expect(await play(source(shape), faults)).toMatchObject(whole);
      expect(whole.events).toBe(whole.seen.length);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

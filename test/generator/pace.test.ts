import { expect, test } from "vitest";
import { joinFrames } from "../../src/core/frame.js";
import { sse } from "../../src/framing/sse.js";
import { paceAfter, pacedFile, pacedStream, paceSchema, plainDuration } from "../../src/generator/pace.js";
import { Random } from "../../src/support/random.js";

const events = (...tokens) => tokens.map((count) => ({ data: "é", tokens: count }));

test("deltas are timed by their tokens, and a short answer is one chain", () => {
  const pace = { firstTokenMs: 100, tokensPerSecond: 50, jitter: 0 };
  const chain = pacedStream(events(0, 1, 2, 1, 0), sse, pace, new Random(""));
  expect(chain.frames.map(({ at }) => at)).toEqual([0, 100, 140, 160, 160]);
  expect(chain.frames.map(({ tokens }) => tokens)).toEqual([0, 1, 2, 1, 0]);
  expect(chain.ending).toBe("finish");
  expect(plainDuration(5, pace)).toBe(200);
});

test("jitter varies the waits within its share", () => {
  const { frames } = pacedStream(events(...Array(100).fill(1)), sse, { tokensPerSecond: 10 }, new Random(""));
  const gaps = frames.slice(1).map(({ at }, index) => at - frames[index].at);
  expect(gaps.filter((gap) => gap < 80 || gap > 120)).toEqual([]);
  expect(Math.max(...gaps) - Math.min(...gaps)).toBeGreaterThan(20);
});

test("a long answer is encoded only as it is read", () => {
  let made = 0;
  function* long() {
    for (; made < 1000; made++) yield { data: "x".repeat(992), tokens: 1 };
  }
  let chain = pacedStream(long(), sse, {}, new Random(""));
  expect(made).toBeLessThan(100);
  let bytes = joinFrames(chain.frames).length;
  while (chain.next) {
    chain = chain.next();
    bytes += joinFrames(chain.frames).length;
  }
  expect(bytes).toBe(1_000_000);
});

test.each([{ jitter: 2 }, { tokensPerSecond: 0 }, { firstTokenMs: -1 }, { speed: 1 }])(
  "%j is refused",
  (pace) => {
    expect(paceSchema().safeParse(pace).success).toBe(false);
  },
);

test("a longer prompt makes the first token later, where the pace says how fast it is read", () => {
  expect(paceAfter(5000, { firstTokenMs: 100 })).toEqual({ firstTokenMs: 100 });
  expect(paceAfter(5000, { firstTokenMs: 100, promptTokensPerSecond: 10_000 }).firstTokenMs).toBe(600);
});

test("a file begins with the first token, and comes at the rate of its words", () => {
  const bytes = Buffer.alloc(64 * 1024, "abc");
  const frames = pacedFile(bytes, 60, {});
  expect(frames.map(({ at, tokens }) => [at, tokens])).toEqual([300, 550, 800, 1050].map((at) => [at, 15]));
  expect(joinFrames(frames).equals(bytes)).toBe(true);
});

import { connect } from "node:net";
import { expect, test, vi } from "vitest";
import { manualClock } from "../support/clock.js";
import { cassetteOf, scratchFolder, writeFile } from "../support/folders.js";
import { ask, caughtUp, post, readerOf, tapeFor } from "../support/http.js";
import { SSE } from "../support/upstream.js";

const BODY = ask("Hi", { stream: true });
const PATH = "/llm/chat/completions";

async function playing(frames, options) {
  const cassettes = scratchFolder();
  const request = { ...cassetteOf(BODY).request, provider: "avey", path: PATH };
  const takes = [{ status: 200, headers: SSE, headersAt: frames[0][0] / 2, ending: "finish", frames }];
  writeFile(cassettes, "a.json", { version: 1, request, takes });
  return tapeFor({ cassettes, ...options });
}

const every = (gap, count, data = "x") =>
  Array.from({ length: count }, (_, n) => [gap * (n + 1), `data: ${data}${n}\n\n`]);

async function start(tape, clock) {
  const pending = post(tape.url + PATH, BODY);
  await vi.waitFor(() => expect(clock.timers.size).toBe(1));
  return { pending, entry: tape.requests[0] };
}

test.each([1, 4, 0.5])("at speed %s the head and each frame go at their times", async (speed) => {
  const clock = manualClock();
  const { pending, entry } = await start(await playing(every(100, 3), { clock, speed }), clock);
  const seen = [];
  for (const until of [49, 50, 99, 100, 299, 300]) {
    clock.advance(until / speed - clock.now());
    seen.push(`${entry.status ?? "-"} ${entry.events}`);
  }
  expect(seen).toEqual(["- 0", "200 0", "200 0", "200 1", "200 2", "200 3"]);
  expect(await (await pending).text()).toBe("data: x0\n\ndata: x1\n\ndata: x2\n\n");
});

test("late timers do not add up", async () => {
  const clock = manualClock();
  const { pending, entry } = await start(await playing(every(20, 200), { clock, speed: 1 }), clock);
  clock.advance(4000, 7);
  await (await pending).text();
  expect((await entry.ended).timings.totalMs).toBe(4007);
});

test("a recorded gap gets no heartbeat and no timeout", async () => {
  const clock = manualClock();
  const { pending } = await start(await playing(every(800_000, 2), { clock, speed: 1 }), clock);
  clock.advance(1_600_000);
  expect(await (await pending).text()).toBe("data: x0\n\ndata: x1\n\n");
});

test("a disconnect leaves no timer", async () => {
  const clock = manualClock();
  const { pending, entry } = await start(await playing(every(100, 50), { clock, speed: 1 }), clock);
  clock.advance(200);
  const reader = readerOf(await pending);
  await reader.until("x1");
  await reader.cancel();
  expect(await entry.ended).toMatchObject({ outcome: "aborted", events: 2 });
  expect(clock.timers.size).toBe(0);
});

test("a reader that stalls is not written ahead of, and then gets everything", async () => {
  const frames = every(0, 40_000, "x".repeat(1000));
  const tape = await playing(frames, {});
  const body = JSON.stringify(BODY);
  const socket = connect(new URL(tape.url).port, "127.0.0.1").pause();
  socket.write(
    `POST ${PATH} HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\ncontent-length: ${body.length}\r\n\r\n${body}`,
  );
  await vi.waitFor(() => expect(tape.requests[0].events).toBeGreaterThan(0), { timeout: 20_000 });
  for (let written = 0; written < tape.requests[0].events; await caughtUp(tape))
    written = tape.requests[0].events;
  expect(tape.requests[0].events).toBeLessThan(frames.length);
  socket.resume();
  expect(await tape.requests[0].ended).toMatchObject({ outcome: "completed", events: frames.length });
});

test("events are counted as the client sees them, however the lines were edited", async () => {
  const tape = await playing(
    [
      [0, "data: a\n\n: note\n\ndata: b\n\nda"],
      [0, "ta: c\r\n\r\n"],
    ],
    {},
  );
  await (await post(tape.url + PATH, BODY)).text();
  expect(tape.requests[0].events).toBe(3);
});

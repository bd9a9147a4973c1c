import OpenAI from "openai";
import { expect, test, vi } from "vitest";
import { manualClock } from "../support/clock.js";
import { cassetteOf } from "../support/folders.js";
import { answerOf, ask, chat } from "../support/http.js";
import { answering, gate, recording } from "../support/recording.js";
import { chatStream, SSE } from "../support/upstream.js";
import { serving } from "./support.js";

/** A cassette for each name, with the start and the end of its response in milliseconds. */
async function servingSpans(spans) {
  const files = Object.entries(spans).map(([name, [start, end]]) => {
    const cassette = cassetteOf(ask(name), name);
    const [take] = cassette.takes;
    take.recordedAt = new Date(1e12 + start).toISOString();
    take.frames[0][0] = end - start;
    return [`${name}.json`, cassette];
  });
  const clock = manualClock();
  const tape = await serving(Object.fromEntries(files), { clock, speed: "max", strict: true });
  const ended = [];
  const send = async (name) => {
    const count = tape.requests.length;
    const answer = answerOf(chat(tape, ask(name))).then((text) => ended.push(text));
    await vi.waitFor(() => expect(tape.requests[count]?.source).toBe("cassette"), { interval: 5 });
    return { answer };
  };
  const isOpen = (index) => tape.requests[index].outcome === "streaming";
  return { clock, ended, send, isOpen };
}

test.each([false, true])(
  "an app that gathers results gets them in the recorded order (stream: %s)",
  async (stream) => {
    const names = ["slow", "middling", "quick"];
    const gather = async ({ url }, onEnd = () => {}) => {
      const client = new OpenAI({ baseURL: `${url}/openai/v1`, apiKey: "test", maxRetries: 0 });
      const ended = [];
      const run = async (name) => {
        const { completions } = client.chat;
        await (stream ? completions.stream(ask(name)).done() : completions.create(ask(name)));
        ended.push(name);
        onEnd(name);
      };
      await Promise.all(names.map(run));
      return ended;
    };
    const gates = { quick: gate(), middling: gate(), slow: gate() };
    const clock = manualClock();
    const { tape, replay, upstream } = await recording(
      async (response, { json }) => {
        await gates[json.messages[0].content].opened;
        if (stream) response.writeHead(200, SSE).end(chatStream("Hi"));
        else answering("Hi")(response);
      },
      { clock },
    );
    const release = (name) => {
      clock.advance(5000);
      gates[name]?.open();
    };
    const live = gather(tape, (name) => release(names[names.indexOf(name) - 1]));
    await vi.waitFor(() => expect(upstream.requests).toHaveLength(3));
    release("quick");
    expect(await live).toEqual(names.toReversed());
    const again = await replay({ speed: "max" });
    for (const _run of [1, 2, 3]) expect(await gather(again)).toEqual(names.toReversed());
  },
);

test("a response waits for one that started after it, as a sub-agent's next turn does", async () => {
  const { clock, ended, send, isOpen } = await servingSpans({
    long: [0, 9000],
    first: [0, 2000],
    second: [4000, 6000],
  });
  const long = await send("long");
  await (await send("first")).answer;
  clock.advance(3000);
  await (await send("second")).answer;
  expect(isOpen(0)).toBe(true);
  clock.advance(50);
  await long.answer;
  expect(ended).toEqual(["first", "second", "long"]);
});

test.each([
  [100, 100],
  [9000, 250],
])("alone, one that took %i ms waits %i ms, and half of that the next time", async (duration, wait) => {
  const { clock, send, isOpen } = await servingSpans({ long: [0, duration], short: [0, 50] });
  for (const [index, time] of [wait, wait / 2].entries()) {
    const { answer } = await send("long");
    clock.advance(time - 1);
    expect(isOpen(index)).toBe(true);
    clock.advance(1);
    await answer;
  }
});

test("responses that were recorded one after the other do not wait", async () => {
  const { ended, send } = await servingSpans({ first: [0, 1001], second: [1000, 2000] });
  for (const name of ["second", "first"]) await (await send(name)).answer;
  expect(ended).toEqual(["second", "first"]);
});

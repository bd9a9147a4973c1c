import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { bodyOf, eventsOf, FRAMINGS } from "../support/framings.js";
import { post } from "../support/http.js";
import { recording } from "../support/recording.js";
import { SSE } from "../support/upstream.js";
import { lastEntry } from "./client.js";

const TEXTS = [0, 1, 2, 3].map((n) => JSON.stringify({ n, text: "é}", done: n === 3 }));
const [A, B, C, D] = TEXTS;

/** A provider that nothing is known about. `send` applies faults to its live stream, or to the recording of it. */
async function providerOf(framing, source, texts = TEXTS) {
  const respond = (response) =>
    response.writeHead(200, { "content-type": framing.contentType }).end(bodyOf(framing, texts));
  const recorder = await recording(respond, { record: "acme" });
  let requests = 0;
  async function sendTo(tape, faults) {
    const scope = tape.scope();
    // Only its path tells a streamed JSON array from a plain one.
    const path = framing.name === "json-array" ? "/models/m:streamGenerateContent" : "/stream";
    const response = await fetch(`${scope.url}/acme${path}`, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        ...(faults && { "x-tokentape-fault": JSON.stringify(faults) }),
      },
      body: JSON.stringify({ request: source === "live" ? requests++ : 0 }),
    });
    const reads = [];
    const complete = await response.body
      .pipeTo(new WritableStream({ write: (read) => void reads.push(read) }))
      .then(
        () => true,
        () => false,
      );
    const bytes = Buffer.concat(reads);
    const { faults: fired, unreached } = await lastEntry(scope);
    return {
      bytes,
      complete,
      events: eventsOf(framing, bytes),
      fired: fired.length,
      unreached: unreached.length,
    };
  }
  if (source === "live") return (faults) => sendTo(recorder.tape, faults);
  await sendTo(recorder.tape);
  const tape = await recorder.replay();
  return (faults) => sendTo(tape, faults);
}

const at = (type, after) => ({ type, after });

describe.each(Object.entries(FRAMINGS))("%s", (name, framing) => {
  const whole = bodyOf(framing, TEXTS);

  test.each(["live", "recorded"])("faults count the events of a %s stream", async (source) => {
    const send = await providerOf(framing, source);
    for (const [fault, events, complete = true] of [
      [at("truncate", 2), [A, B]],
      [at("cut", 2), [A, B]],
      [at("disconnect", 1), [A], false],
      [at("reset", 1), [A], false],
      [at("error", 2), [A, B, expect.stringContaining("retry later")]],
      [{ ...at("stall", 1), ms: 1, heartbeats: true }, TEXTS],
      [at("drop", 0), [B, C, D]],
      [at("duplicate", 0), [A, A, B, C, D]],
      [at("swap", 0), [B, A, C, D]],
      [{ type: "split", bytes: 7 }, TEXTS],
      ["coalesce", TEXTS],
      [{ type: "quirk", name: "long-line" }, [expect.stringContaining("x".repeat(65_536)), B, C, D]],
    ]) {
      expect(await send(fault), JSON.stringify(fault)).toMatchObject({ events, complete, fired: 1 });
    }
  });

  test("cut ends inside an event, and malformed breaks only one", async () => {
    const send = await providerOf(framing, "recorded");
    const [truncated, cut, malformed] = [
      await send(at("truncate", 1)),
      await send(at("cut", 1)),
      await send(at("malformed", 1)),
    ];
    expect(cut.bytes.length).toBeGreaterThan(truncated.bytes.length + 5);
    expect(cut.bytes).toEqual(whole.subarray(0, cut.bytes.length));
    expect(malformed.bytes).toEqual(bodyOf(framing, [A, B.slice(0, B.length / 2), C, D]));
  });

  test("any drops, swaps and duplicates leave a well-formed stream", async () => {
    const send = await providerOf(framing, "recorded");
    const edits = {
      drop: (_first, ...rest) => rest,
      duplicate: (first, ...rest) => [first, first, ...rest],
      swap: (first, second, ...rest) => [second, first, ...rest],
    };
    const fault = fc.record({ type: fc.constantFrom(...Object.keys(edits)), after: fc.nat(3) });
    await fc.assert(
      fc.asyncProperty(
        fc.uniqueArray(fault, { minLength: 1, selector: ({ after }) => after }),
        async (faults) => {
          let texts = TEXTS;
          for (const { type, after } of faults.toSorted((one, other) => one.after - other.after)) {
            const fits = texts.length - after > (type === "swap" ? 1 : 0);
            if (fits) texts = [...texts.slice(0, after), ...edits[type](...texts.slice(after))];
          }
          expect((await send(faults)).bytes).toEqual(bodyOf(framing, texts));
        },
      ),
      { seed: 1, numRuns: 25 },
    );
  });

  test("a fault that can change nothing is unreached", async () => {
    const send = await providerOf(framing, "recorded");
    const faults = ["truncate", "cut", "drop", "duplicate", "malformed"].map((type) => at(type, 4));
    faults.push(at("swap", 3));
    // These events are not Gemini's, so none of them ends a JSON array.
    if (name !== "jsonArray") faults.push(at("error", 4));
    if (name !== "sse") faults.push({ type: "reframe", style: "ids" });
    if (framing.name === "eventstream") faults.push("reframe");
    for (const fault of faults) {
      expect(await send(fault), JSON.stringify(fault)).toMatchObject({
        bytes: whole,
        fired: 0,
        unreached: 1,
      });
    }
    const twins = await providerOf(framing, "recorded", [A, A, D]);
    expect(await twins(at("swap", 0))).toMatchObject({ fired: 0, unreached: 1 });
  });

  if (framing.name === "eventstream") return;

  test("reframe changes the bytes, and not the events", async () => {
    const { bytes, events, fired } = await (await providerOf(framing, "recorded"))("reframe");
    expect([events, fired, bytes.equals(whole)]).toEqual([TEXTS, 1, false]);
    expect(bytes.includes("keep-alive")).toBe(name === "sse");
  });
});

test.for(Object.keys(FRAMINGS))(
  "truncate after the last event of a live stream is unreached, with or without a terminal event: %s",
  async (name) => {
    for (const texts of [TEXTS, [A, B, C]]) {
      const send = await providerOf(FRAMINGS[name], "live", texts);
      const bytes = bodyOf(FRAMINGS[name], texts);
      expect(await send(at("truncate", texts.length))).toMatchObject({ bytes, fired: 0, unreached: 1 });
    }
  },
);

test("truncate ends a live stream that stays open with nothing more to say", async () => {
  const { tape } = await recording((response) => response.writeHead(200, SSE).write("data: 1\n\n"));
  tape.fail(at("truncate", 1));
  expect(await (await post(`${tape.url}/openai/events`, {})).text()).toBe("data: 1\n\n");
  await tape.verify();
});

test("a JSON array that loses its only event is empty", async () => {
  const send = await providerOf(FRAMINGS.jsonArray, "recorded", [A]);
  expect(JSON.parse((await send(at("drop", 0))).bytes)).toEqual([]);
});

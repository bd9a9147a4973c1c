import { VERSION } from "openai/version";
import { afterAll, describe, expect, test } from "vitest";
import { faultSchema } from "../../src/faults/index.js";
import { startTape } from "../../src/index.js";
import { ENDPOINTS } from "../support/targets.js";
import { CHUNKS, call, EARLY_ENDINGS, endingOf, lastEntry, TEXT, textOf } from "./client.js";
import { STREAM_CASES } from "./stream-cases.js";

// The client here decodes nothing, so gzip has a file of its own.
const TYPES = faultSchema()
  .options.map(({ shape }) => shape.type.value)
  .filter((type) => type !== "gzip");

const tape = await startTape();
afterAll(() => tape.close());

const scripted = () => tape.scope().reply({ chunks: CHUNKS });

test("there is a case for every fault", () => {
  expect(STREAM_CASES.map(({ type }) => type).sort()).toEqual(TYPES.toSorted());
});

// Each format once. The matrix has every provider.
describe.each(ENDPOINTS.filter(({ provider }) => provider === "openai" || provider === "anthropic"))(
  "$provider $format",
  (endpoint) => {
    test.each(STREAM_CASES)("$type on a stream", async ({ fault, check }) => {
      const clean = await call(scripted(), endpoint);
      expect(textOf(clean.events)).toBe(TEXT);
      const scope = scripted();
      check(await call(scope, endpoint, { fault }), clean, endpoint);
      expect((await lastEntry(scope)).faults).toMatchObject([fault]);
    });

    test("every bare type strikes a one-word answer and a generated one", async () => {
      const faults = TYPES.filter((type) => !["insert", "quirk", "delay", "stall", "split"].includes(type));
      const calls = [...faults, { type: "stall", ms: 1 }].flatMap((fault) =>
        [tape.scope().reply("Yes"), tape.scope()].map(async (scope) => {
          await call(scope, endpoint, { fault });
          expect((await lastEntry(scope)).faults, JSON.stringify(fault)).toHaveLength(1);
        }),
      );
      await Promise.all(calls);
    });

    const same = (seen, clean) => expect(seen.body).toEqual(clean.body);
    const half = (seen, clean) => {
      const bytes = Buffer.concat(clean.reads);
      expect(Buffer.concat(seen.reads)).toEqual(bytes.subarray(0, Math.floor(bytes.length / 2)));
    };
    const halfThen = (error) => (seen, clean) => {
      half(seen, clean);
      expect(String(seen.error)).toMatch(error);
    };
    const endedBy = (type) => (seen) => {
      expect(endingOf(seen.body)).toBe(EARLY_ENDINGS[type][endpoint.format]);
      expect(seen.text).toContain(CHUNKS[0]);
      expect(seen.text).not.toContain("bye");
    };
    const failedWith = (status, message) => (seen) => {
      expect(seen.error.status).toBe(status);
      expect(seen.error.message).toContain(message);
    };

    test.each([
      ["status", failedWith(500, "server had an error")],
      [{ type: "error", message: "out of order" }, failedWith(500, "out of order")],
      ["filter", endedBy("filter")],
      ["length", endedBy("length")],
      [{ type: "delay", ms: 5 }, same],
      [{ type: "stall", ms: 5, heartbeats: true }, same],
      ["split", same],
      ["coalesce", same],
      ["truncate", halfThen(/JSON/)],
      ["cut", halfThen(/JSON/)],
      ["disconnect", halfThen(/terminated|connection/i)],
      ["reset", halfThen(/terminated|connection/i)],
      ["malformed", (seen) => expect(seen.error).toBeInstanceOf(SyntaxError)],
      [
        { type: "insert", after: 1, raw: '"x":1,' },
        (seen, { body }) => same(seen, { body: { x: 1, ...body } }),
      ],
      ...["drop", "duplicate", "swap", "reframe"].map((type) => [type, failedWith(400, "not a stream")]),
    ])("%j on a plain reply", async (fault, check) => {
      const clean = await call(scripted(), endpoint, { stream: false });
      expect(clean.text).toContain(TEXT);
      const scope = scripted();
      const seen = await call(scope, endpoint, { fault, stream: false });
      check(seen, clean);
      expect((await lastEntry(scope)).faults).toHaveLength(seen.status === 400 ? 0 : 1);
    });
  },
);

describe.each([{ speed: "max" }, { speed: 1 }])("at speed $speed", (settings) => {
  test.each(["error", "truncate", "disconnect", "reset", "cut", "malformed"])(
    "%s leaves exactly `after` events in 200 runs of 200",
    async (type) => {
      const scope = tape.scope(settings).reply({ chunks: CHUNKS });
      const afters = Array.from({ length: 200 }, (_, run) => 1 + (run % 7));
      const runs = await Promise.all(
        afters.map((after) => call(scope, { provider: "avey", format: "chat" }, { fault: { type, after } })),
      );
      expect(runs.map(({ events }) => events.length)).toEqual(afters);
      // openai 7 tries to parse half an event, where 6 drops it.
      const isSilent = type === "truncate" || (type === "cut" && Number.parseInt(VERSION, 10) < 7);
      expect(runs.filter(({ error }) => error)).toHaveLength(isSilent ? 0 : 200);
    },
  );
});

import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, type Server } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startTape } from "../../src/index.js";
import { ENDPOINTS } from "../support/targets.js";
import { CHUNKS, call, lastEntry, TEXT, textOf } from "./client.js";
import { STREAM_CASES } from "./stream-cases.js";

/** After these the provider is hung up on, so there may be no take at all. */
const ENDS_THE_CALL = /^(status|error|filter|length|truncate|disconnect|reset|cut|malformed)$/;

describe.each(ENDPOINTS.filter(({ provider }) => provider === "openai" || provider === "anthropic"))(
  "$provider $format",
  (endpoint) => {
    let clean: Awaited<ReturnType<typeof call>>;
    let upstream: Server;
    let folder: string;
    let upstreamCalls = 0;

    beforeAll(async () => {
      const emulator = await startTape();
      clean = await call(emulator.reply({ chunks: CHUNKS }), endpoint);
      await emulator.close();
      expect(textOf(clean.events)).toBe(TEXT);
      upstream = createServer(async (request, response) => {
        upstreamCalls++;
        request.resume();
        response.writeHead(200, { "content-type": "text/event-stream" });
        for (const frame of clean.text.split(/(?<=\n\n)/)) {
          response.write(frame);
          await sleep(1);
        }
        response.end();
      }).listen(0, "127.0.0.1");
      await once(upstream, "listening");
      folder = await mkdtemp(join(tmpdir(), "tokentape-faults-"));
    });

    afterAll(async () => {
      upstream.close();
      upstream.closeAllConnections();
      await rm(folder, { recursive: true });
    });

    async function withTape(options, use) {
      const tape = await startTape({ env: {}, quiet: true, ...options });
      try {
        return await use(tape);
      } finally {
        await tape.close();
      }
    }

    const recording = (cassettes) => ({
      cassettes,
      record: [endpoint.provider],
      upstream: `http://127.0.0.1:${upstream.address().port}`,
    });

    async function expectCase(tape, { fault, check }, source) {
      check(await call(tape, endpoint, { fault }), clean, endpoint);
      expect(await lastEntry(tape)).toMatchObject({ source, faults: [fault] });
    }

    describe("from a cassette", () => {
      const cassettes = () => join(folder, "recorded");
      beforeAll(() => withTape(recording(cassettes()), (tape) => call(tape, endpoint)));

      test.each(STREAM_CASES)("$type, and the next replay is whole", (item) =>
        withTape({ cassettes: cassettes() }, async (tape) => {
          await expectCase(tape, item, "cassette");
          expect((await call(tape, endpoint)).text).toBe(clean.text);
        }),
      );

      test("a position may count from the end", () =>
        withTape({ cassettes: cassettes() }, async (tape) => {
          const seen = await call(tape, endpoint, { fault: { type: "truncate", after: -1 } });
          expect(seen.wire).toEqual(clean.wire.slice(0, -1));
        }));
    });

    describe("live", () => {
      test.each(STREAM_CASES)("$type, and it does not enter the cassette", async (item) => {
        const cassettes = join(folder, item.type);
        await withTape({ ...recording(cassettes), keepFailures: true }, (tape) =>
          expectCase(tape, item, "live"),
        );
        await withTape({ cassettes }, async (tape) => {
          const replayed = await call(tape, endpoint);
          if (replayed.status === 404) expect(item.type).toMatch(ENDS_THE_CALL);
          else expect(replayed.text).toBe(clean.text);
        });
      });

      test("a fault with no position comes just after the first output", () =>
        withTape(recording(join(folder, "bare")), async (tape) => {
          const seen = await call(tape, endpoint, { fault: "truncate" });
          expect(textOf(seen.events)).toBe(CHUNKS[0]);
        }));

      test("a status, and a refused position, cost no call", () =>
        withTape(recording(join(folder, "free")), async (tape) => {
          const before = upstreamCalls;
          expect((await call(tape, endpoint, { fault: "status" })).status).toBe(500);
          const { error } = await call(tape, endpoint, { fault: { type: "reset", after: -1 } });
          expect(error.message).toMatch(/^400 .*end of a live reply/);
          expect(upstreamCalls).toBe(before);
        }));
    });
  },
);

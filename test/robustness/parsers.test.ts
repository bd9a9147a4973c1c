import fc from "fast-check";
import { expect, test } from "vitest";
import { parseCassette } from "../../src/cassettes/format/cassette-text.js";
import { expandTake } from "../../src/cassettes/format/packed-take.js";
import { buildTake, takeBody } from "../../src/cassettes/take.js";
import { framingOf } from "../../src/framing/index.js";
import { parseEvents, sse } from "../../src/framing/sse.js";
import { Redactor } from "../../src/redaction/redactor.js";
import { PreparedTake } from "../../src/sources/cassette/prepared-take.js";
import { TapeError } from "../../src/support/errors.js";
import { parseJson, stringifyExact } from "../../src/support/json-text.js";
import { cassetteOf, cassetteText } from "../support/folders.js";
import { operationAt } from "../support/operations.js";

const RUNS = { seed: 3, numRuns: Number(process.env.FUZZ_RUNS ?? 300) };
const SSE = "text/event-stream";

const sseText = fc
  .array(
    fc.constantFrom(
      "data: ",
      "data:",
      "data",
      "event: e",
      ": note",
      "id: 1",
      "é😀",
      '{"a":"b"}',
      "\n",
      "\n\n",
      "\r\n",
      "\r\n\r\n",
      "\r",
    ),
  )
  .map((parts) => parts.join(""));

function split(type, pieces) {
  const splitter = framingOf({ status: 200, headers: { "content-type": type } })?.splitter();
  return splitter ? [...pieces.flatMap((piece) => splitter.push(piece)), ...splitter.flush()] : pieces;
}

test("a stream split at every byte gives the same bytes, and the events that a parser sees", () => {
  fc.assert(
    fc.property(sseText, (text) => {
      const bytes = Buffer.from(text);
      const events = parseEvents(text).map(({ data }) => data);
      const halves = Array.from(bytes, (_byte, at) => [bytes.subarray(0, at), bytes.subarray(at)]);
      for (const pieces of [...halves, Array.from(bytes, (byte) => Buffer.of(byte))]) {
        const frames = split(SSE, pieces).map(String);
        expect(frames.join("")).toBe(text);
        expect(
          frames
            .filter((frame) => sse.isEvent(Buffer.from(frame)))
            .map((frame) => parseEvents(frame)[0].data),
        ).toEqual(events);
      }
    }),
    RUNS,
  );
});

test("any body, in any pieces, comes back from its cassette file byte for byte", () => {
  const piece = fc
    .oneof(fc.uint8Array(), sseText, fc.json(), fc.string({ unit: "binary" }))
    .map((part) => Buffer.from(part));
  const types = fc.constantFrom(SSE, "application/json", "application/x-ndjson", "audio/wav");
  fc.assert(
    fc.property(types, fc.array(piece), (type, sent) => {
      const pieces = split(type, sent).map((bytes, index) => ({ at: index * 30, bytes }));
      const raw = { status: 200, headers: { "content-type": type }, headersAt: 0, ending: "finish", pieces };
      const file = cassetteText({
        ...cassetteOf({}),
        takes: [buildTake(raw, Redactor.create(), operationAt("/any"))],
      });
      expect(takeBody(expandTake(parseCassette(file).turns[0].takes[0]))).toEqual(Buffer.concat(sent));
    }),
    RUNS,
  );
});

test("a damaged cassette either plays, or is refused with a reason", () => {
  const text = cassetteText(cassetteOf({ model: "m" }, "one", "two"));
  const damage = fc.tuple(fc.nat(text.length), fc.nat(12), fc.oneof(fc.string(), fc.json()));
  fc.assert(
    fc.property(damage, ([at, length, inserted]) => {
      try {
        const { turns } = parseCassette(text.slice(0, at) + inserted + text.slice(at + length));
        for (const take of turns.flatMap(({ takes }) => takes.map(expandTake))) {
          expect(PreparedTake.of(take, operationAt("/any"), "POST").reply.status).toBe(take.status);
        }
      } catch (error) {
        expect(error).toBeInstanceOf(TapeError);
      }
    }),
    RUNS,
  );
});

test("JSON is read as the engine reads it, but keeps long integers", () => {
  fc.assert(
    fc.property(fc.json(), fc.bigInt({ min: 10n ** 17n, max: 10n ** 20n }), (text, integer) => {
      expect(parseJson(text).value).toEqual(JSON.parse(text));
      expect(stringifyExact(parseJson(`{"seed":${integer + 1n}}`).exact)).toBe(`{"seed":${integer + 1n}}`);
    }),
    RUNS,
  );
});

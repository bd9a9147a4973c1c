import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { eventStream } from "../../src/framing/eventstream.js";
import { framingOf, splitBody } from "../../src/framing/index.js";
import { jsonArray } from "../../src/framing/json-array.js";
import { ndjson } from "../../src/framing/ndjson.js";
import { sse } from "../../src/framing/sse.js";
import { googleSse } from "../../src/protocols/gemini/stream.js";
import { bodyOf, eventsOf, FRAMINGS } from "../support/framings.js";

const SEEDED = { seed: 1, numRuns: 200 };
const awkward = fc.string({ unit: fc.constantFrom(...'{}[],"\\\n\r:é😀\u2028', "data: ") });
const objects = fc.array(fc.dictionary(awkward, fc.oneof(awkward, fc.jsonValue({ maxDepth: 2 }))), {
  minLength: 1,
});
const sizes = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 });

function splitInReads(framing, body, lengths) {
  const splitter = framing.splitter();
  const frames = [];
  for (let at = 0, read = 0; at < body.length; read++) {
    const end = at + lengths[read % lengths.length];
    frames.push(...splitter.push(body.subarray(at, end)));
    at = end;
  }
  return [...frames, ...splitter.flush()];
}

describe.each(Object.entries({ ...FRAMINGS, googleSse }))("%s", (_name, framing) => {
  test("events come back as they were sent, one a frame, however the bytes arrive", () => {
    fc.assert(
      fc.property(objects, sizes, (values, lengths) => {
        const texts = values.map((value) => JSON.stringify(value));
        const frames = splitInReads(framing, bodyOf(framing, texts), lengths).filter(framing.isEvent);
        expect(frames.map((frame) => framing.decode(frame).map(({ data }) => data))).toEqual(
          texts.map((text) => [text]),
        );
      }),
      SEEDED,
    );
  });

  test("any bytes pass through whole, and reading them never throws", () => {
    const bytes = fc.oneof(fc.uint8Array({ maxLength: 200 }), awkward).map((value) => Buffer.from(value));
    fc.assert(
      fc.property(bytes, sizes, (body, lengths) => {
        const frames = splitInReads(framing, body, lengths);
        expect(Buffer.concat(frames).equals(body)).toBe(true);
        for (const frame of frames) if (framing.isEvent(frame)) expect(framing.decode(frame)).not.toEqual([]);
      }),
      SEEDED,
    );
  });

  test("a body that stops anywhere gives only the events that are whole", () => {
    const texts = ['{"a":{"b":"}"}}', '{"c":{"d":1},"e":2}'];
    const body = bodyOf(framing, texts);
    for (let end = 0; end < body.length; end++) {
      const found = eventsOf(framing, body.subarray(0, end));
      expect(found).toEqual(texts.slice(0, found.length));
    }
  });

  test("an event's text can be edited", () => {
    const [frame] = splitBody(bodyOf(framing, ['{"key":"secret"}']), framing);
    const edited = framing.withText(frame, framing.textOf(frame).replace("secret", "é"));
    expect(framing.decode(edited)).toMatchObject([{ data: '{"key":"é"}' }]);
  });
});

test.each([
  ["text/event-stream; charset=utf-8", undefined, sse],
  ["application/x-ndjson", undefined, ndjson],
  ["application/stream+json", undefined, ndjson],
  ["application/jsonl", undefined, ndjson],
  ["application/vnd.amazon.eventstream", undefined, eventStream],
  ["application/json; charset=UTF-8", jsonArray, jsonArray],
  ["application/json", sse, undefined],
  ["application/json", undefined, undefined],
])("%s tells the framing (%#)", (type, asked, framing) => {
  expect(framingOf({ status: 200, headers: { "content-type": type } }, asked)).toBe(framing);
});

test("an HTTP error is no JSON array stream", () => {
  expect(
    framingOf({ status: 400, headers: { "content-type": "application/json" } }, jsonArray),
  ).toBeUndefined();
});

test.each([
  ['{"a":1}\r\n\r\n{"b":2}', ['{"a":1}', '{"b":2}']],
  ['\uFEFF{"a":1}\n', ['{"a":1}']],
])("NDJSON may have CRLF, blank lines, a byte order mark and no last line end (%#)", (text, events) => {
  expect(eventsOf(ndjson, Buffer.from(text))).toEqual(events);
});

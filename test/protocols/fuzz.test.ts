import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { CODECS } from "../../src/protocols/index.js";
import { Refusal } from "../../src/support/errors.js";
import { cloudExchanges, exchanges } from "../support/corpus.js";
import { operationAt } from "../support/operations.js";
import {
  answerOf,
  callOf,
  contextOf,
  dataOf,
  framesOf,
  PLAIN_AND_STREAMED,
  REASONING,
  REQUESTS,
  TEXT,
  usageContext,
} from "./harness.js";

const answer = answerOf([REASONING, TEXT, callOf("call_a")], "tool_calls");
const oddities = [
  null,
  -1,
  1e9,
  "",
  "x",
  [],
  [null],
  {},
  { toString: 1 },
  JSON.parse('{"__proto__":{"a":1}}'),
];
const edits = fc.array(
  fc.tuple(fc.nat(), fc.oneof(fc.constantFrom(...oddities), fc.jsonValue({ maxDepth: 2 }))),
  {
    minLength: 1,
    maxLength: 8,
  },
);

/** A copy of a value with some of its fields replaced, so that the fuzz gets past the first check. */
function damage(original, changes) {
  const copy = structuredClone(original);
  const slotsOf = (value) =>
    typeof value === "object" && value
      ? Object.keys(value).flatMap((key) => [[value, key], ...slotsOf(value[key])])
      : [];
  const slots = slotsOf(copy);
  for (const [position, value] of changes) {
    const [holder, key] = slots[position % slots.length];
    holder[key] = value;
  }
  return JSON.parse(JSON.stringify(copy));
}

function drain(reader) {
  reader.decoded();
  reader.toPlain();
  reader.endEarly({ kind: "finish", finish: "length" });
  reader.endEarly({ kind: "error", message: "x" });
  return reader.violations();
}

const settings = { seed: 2, numRuns: 200 };

describe.each(PLAIN_AND_STREAMED)("%s", (format) => {
  const codec = CODECS[format];
  const context = usageContext(format);

  test("a reader survives damaged events", () => {
    const events = dataOf(framesOf(codec.encodeStream(answer, context)));
    const property = fc.property(edits, fc.nat(events.length), (changes, length) => {
      const reader = codec.reader(context);
      for (const event of damage(events, changes).slice(0, length)) {
        expect(reader.push({ data: JSON.stringify(event) })).toBeGreaterThanOrEqual(0);
      }
      drain(reader);
    });
    fc.assert(property, settings);
  });

  test("a reader survives data that nests without end", () => {
    const reader = codec.reader(context);
    reader.push({ data: `{"choices":[{"delta":${'{"a":'.repeat(50_000)}1${"}".repeat(50_000)}}]}` });
    expect(drain(reader)).toContain("an event's data is not a JSON object");
  });

  test("a damaged plain body is decoded, cut and streamed", () => {
    const body = JSON.parse(codec.encodePlain(answer, context));
    const property = fc.property(edits, (changes) => {
      const damaged = damage(body, changes);
      codec.decodePlain(damaged);
      codec.endPlainEarly(damaged, "length", 0.5);
      expect(dataOf(framesOf(codec.plainToStream(damaged, context)))).not.toEqual([]);
    });
    fc.assert(property, settings);
  });

  test("a damaged request is read, and accepted or refused", () => {
    const real = [...exchanges, ...cloudExchanges]
      .map(({ request }) => operationAt(request.path, request.body))
      .flatMap((operation) => (operation.format === format ? [operation.body] : []));
    const property = fc.property(
      fc.constantFrom(REQUESTS[format] ?? REQUESTS.chat, ...real),
      edits,
      (request, changes) => {
        const damaged = damage(request, changes);
        expect(codec.readPrompt(damaged).choices).toBeGreaterThan(0);
        drain(codec.reader(contextOf(damaged)));
        try {
          codec.validate(damaged);
        } catch (error) {
          expect(error).toBeInstanceOf(Refusal);
        }
      },
    );
    fc.assert(property, settings);
  });
});

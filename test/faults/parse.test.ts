import { validateHeaderName, validateHeaderValue } from "node:http";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { checkFaults, faultSchema, needsSource, parseFaults } from "../../src/faults/index.js";
import { Refusal, TapeError } from "../../src/support/errors.js";

const SHAPES = faultSchema().options.map(({ shape }) => shape);
const TYPES = SHAPES.map(({ type }) => type.value);
const BARE_TYPES = TYPES.filter((type) => type !== "insert" && type !== "quirk");
const parse = (input) => parseFaults(input, "--fault");

describe("parseFaults", () => {
  test.each(BARE_TYPES)("takes the bare type %s", (type) => {
    expect(parse(type)).toEqual([{ type }]);
  });

  test("takes objects, arrays and their JSON", () => {
    const faults = [{ type: "split" }, { type: "error", after: -1 }];
    expect(parse(["split", faults[1]])).toEqual(faults);
    expect(parse('\uFEFF [ "split",\r\n{"after": -1, "type": "error"} ]\r\n')).toEqual(faults);
    expect(parse('"split"')).toEqual([faults[0]]);
    expect(parse(JSON.stringify(faults[1]))).toEqual([faults[1]]);
  });

  const circular = {};
  circular.self = circular;

  test.each([
    ["explode", /^--fault: type: .*coalesce, cut, delay, .*truncate$/],
    ["", /type: .*one of coalesce/],
    [null, /one of coalesce/],
    ["{type: error}", /not valid JSON/],
    [["split", { type: "error", afer: 3 }], /^--fault\[1\]: afer: unknown key.*after, message/],
    [{ type: "error", after: 1.5 }, /after: .*int/],
    ["insert", /raw: is required/],
    [{ type: "insert", raw: "*", encoding: "base64" }, /raw: is not base64/],
    ["quirk", /name: .*long-line/],
    [{ type: "reframe", style: "lf" }, /style: .*crlf/],
    [{ type: "stall", ms: 2 ** 31 }, /ms: .*2147483647/],
    [{ type: "delay", ms: -1 }, /ms: /],
    [{ type: "split", bytes: 0 }, /bytes: /],
    [{ type: "status", status: 101 }, /status: .*200/],
    [{ type: "status", status: 204 }, /status: .*cannot carry/],
    [{ type: "status", body: circular }, /body: cannot be written as JSON/],
    [{ type: "status", headers: { "a b": "c" } }, /headers: "a b" is not a valid header name/],
    [{ type: "status", headers: { a: "b\r\nc: d" } }, /headers.a: is not a valid header value/],
    [{ type: "status", headers: { "Content-Length": "1" } }, /Content-Length frames the response/],
  ])("explains what is wrong with bad input %#", (input, message) => {
    expect(() => parse(input)).toThrow(message);
  });

  const tryParseFaults = (input) => {
    try {
      return parse(input);
    } catch (error) {
      if (error instanceof TapeError) return undefined;
      throw error;
    }
  };

  test("gives faults that survive JSON, or a TapeError, whatever the input", () => {
    const value = fc.oneof(fc.integer({ min: -5, max: 600 }), fc.string(), fc.anything());
    const nearFault = fc.constantFrom(...SHAPES).chain(({ type, ...options }) =>
      fc.record(
        {
          type: fc.constant(type.value),
          ...Object.fromEntries(Object.keys(options).map((key) => [key, value])),
        },
        { requiredKeys: ["type"] },
      ),
    );
    const inputs = fc.oneof(nearFault, fc.array(nearFault, { maxLength: 3 }), fc.anything());
    const mangled = fc
      .tuple(inputs, fc.nat(60), fc.string({ maxLength: 2 }))
      .map(([input, at, junk]) => [...(JSON.stringify(input) ?? "")].toSpliced(at, 1, junk).join(""));
    let accepted = 0;
    fc.assert(
      fc.property(fc.oneof(inputs, mangled), (input) => {
        const faults = tryParseFaults(input);
        if (!faults) return;
        accepted++;
        expect(JSON.stringify(parse(JSON.stringify(faults)))).toBe(JSON.stringify(faults));
      }),
      { seed: 1, numRuns: 3000 },
    );
    expect(accepted).toBeGreaterThan(100);
  });

  test("accepts only headers that Node can send", () => {
    const text = fc.oneof(fc.string({ maxLength: 3 }), fc.string({ unit: "binary", maxLength: 2 }));
    fc.assert(
      fc.property(text, text, (name, value) => {
        if (!tryParseFaults({ type: "status", headers: { [name]: value } })) return;
        validateHeaderName(name);
        validateHeaderValue(name, value);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});

describe("checkFaults", () => {
  const stream = { format: "chat", isStream: true, isLive: false };

  test.each([
    [{ type: "truncate", after: -1 }, { isLive: true }, /end of a live reply/],
    ...["drop", "duplicate", "swap", "reframe"].map((type) => [
      { type },
      { isStream: false },
      /not a stream/,
    ]),
    [{ type: "quirk", name: "long-line" }, { isStream: false }, /not a stream/],
    [{ type: "quirk", name: "no-delta" }, { format: "messages" }, /only to these formats: chat/],
    [{ type: "filter" }, { format: undefined }, /needs a generation endpoint/],
    [{ type: "length" }, { format: undefined }, /needs a generation endpoint/],
  ])("refuses %j on %j", (fault, change, reason) => {
    expect(() => checkFaults([fault], stream)).not.toThrow();
    const check = () => checkFaults([fault], { ...stream, ...change });
    expect(check).toThrow(Refusal);
    expect(check).toThrow(reason);
  });
});

test("only status does without a source", () => {
  expect(BARE_TYPES.filter((type) => !needsSource(parse(["delay", type])))).toEqual(["status"]);
});

test("the schema can be published, with every option described", () => {
  const { oneOf } = z.toJSONSchema(faultSchema());
  expect(oneOf).toHaveLength(TYPES.length);
  for (const { properties } of oneOf) {
    const { type: _, ...options } = properties;
    for (const option of Object.values(options)) expect(option.description).toBeTruthy();
  }
});

test("each type and each quirk explains itself in a sentence", () => {
  const { oneOf } = z.toJSONSchema(faultSchema());
  const { name } = oneOf.find(({ properties }) => properties.type.const === "quirk").properties;
  expect(name.enumDescriptions).toHaveLength(name.enum.length);
  for (const text of [...oneOf.map(({ description }) => description), ...name.enumDescriptions]) {
    expect(text).toMatch(/^[A-Z].{20,100}\.$/);
  }
});

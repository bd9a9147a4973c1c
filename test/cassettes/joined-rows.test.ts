import { expect, test } from "vitest";
import { packRows } from "../../src/cassettes/format/runs.js";
import { expandRows, joinRows } from "../../src/cassettes/format/templates.js";
import { isPlainEvent } from "../../src/framing/sse.js";
import { Random } from "../../src/support/random.js";

const PIECES = [
  "word ",
  "a b",
  "",
  "\n",
  '"',
  "\\",
  "é",
  "日本",
  "😀",
  "\ud83d",
  "\u0001",
  "<",
  "{{",
  "\r\n\n",
];

function streamOf(random: Random): [number, string][] {
  const escapesTags = random.next() < 0.3;
  return Array.from({ length: random.integer(1, 40) }, (_, index) => {
    const text = Array.from({ length: random.integer(0, 3) }, () => random.pick(PIECES)).join("");
    const kind = random.next() < 0.15 ? "ping" : "delta";
    const json = JSON.stringify(
      kind === "ping" ? {} : { index, text, padding: random.id(random.integer(1, 5)) },
    );
    return [index, `event: ${kind}\ndata: ${escapesTags ? json.replaceAll("<", "\\u003c") : json}\n\n`];
  });
}

test("a stream that is joined from its templates is the stream that was recorded", () => {
  for (let seed = 0; seed < 300; seed++) {
    const frames = streamOf(new Random(seed));
    const { rows, ...filling } = packRows(frames);
    expect(expandRows(rows, filling)).toEqual(frames);
    expect(joinRows(rows, filling, isPlainEvent)).toEqual({
      text: frames.map(([, text]) => text).join(""),
      count: frames.length,
    });
  }
});

test.each([
  ["a template", "data: {{a}}\n\ndata: b\n\n", { text: "xy", cuts: "1*2" }],
  ["a raw piece", "data: {{a}}\n\n", { raw: "x\n\ndata: y" }],
  ["a whole raw value", "data: {{*a}}\n\n", { raw: "x\n\ndata: y" }],
])("%s that holds two events is not joined as one", (_name, template, a) => {
  expect(joinRows([["0 +1", template]], { values: { a } }, isPlainEvent)).toBeUndefined();
});

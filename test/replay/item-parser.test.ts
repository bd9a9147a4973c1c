import fc from "fast-check";
import { expect, test } from "vitest";
import { ItemParser } from "../../src/support/item-parser.js";
import { parseJson, stringifyExact } from "../../src/support/json-text.js";

const padding = "x".repeat(3000);
const bytesOf = (value: unknown, indent?: number) => Buffer.from(JSON.stringify(value, null, indent));
const messagesOf = (parser: ItemParser, bytes: Buffer) =>
  (parser.parse(bytes)?.value as { messages: object[] } | undefined)?.messages;

test("each turn of any conversation has the value and the bytes that it has alone", () => {
  const awkward = fc.string({ unit: fc.constantFrom('"', "\\", "{", "}", "[", "]", ",", "é", "😀", "i") });
  const { value, object } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      awkward,
      fc.integer(),
      tie("object"),
      fc.array(tie("value"), { maxLength: 3 }),
    ),
    object: fc.dictionary(fc.oneof(awkward, fc.constantFrom("i", "0", "__proto__")), tie("value"), {
      maxKeys: 3,
    }),
  }));
  const parser = new ItemParser();
  fc.assert(
    fc.property(fc.array(object, { maxLength: 6 }), value, fc.constantFrom(0, 2), (items, other, indent) => {
      for (let length = 0; length <= items.length; length++) {
        const bytes = bytesOf({ padding, messages: items.slice(0, length), other }, indent);
        const parsed = parser.parse(bytes);
        expect(JSON.stringify(parsed?.value)).toBe(JSON.stringify(JSON.parse(bytes.toString())));
        expect(Buffer.concat(parsed?.parts.map((part) => Buffer.from(part)) ?? []).equals(bytes)).toBe(true);
      }
    }),
    { seed: 1, numRuns: 200 },
  );
});

test("a later turn holds the very items of an earlier one, and not one that only begins alike", () => {
  const parser = new ItemParser();
  const [first] = messagesOf(parser, bytesOf({ messages: [{ text: `${padding}a` }] })) ?? [];
  expect(messagesOf(parser, bytesOf({ messages: [{ text: `${padding}a` }, {}] }))?.[0]).toBe(first);
  expect(messagesOf(parser, bytesOf({ messages: [{ text: `${padding}b` }] }))).toEqual([
    { text: `${padding}b` },
  ]);
});

test("a shared item cannot be changed, at any depth", () => {
  const bytes = bytesOf({ padding, messages: [{ role: "user", content: [{ text: "Hi" }] }] });
  const [message] = messagesOf(new ItemParser(), bytes) as { content: object[] }[];
  expect(() => Object.assign(message, { role: "tool" })).toThrow(TypeError);
  expect(() => message.content.push({})).toThrow(TypeError);
  expect(() => Object.assign(message.content[0], { text: "" })).toThrow(TypeError);
});

test.each([
  ["has no comma between items", `{"a":"${padding}","b":[{}{}]}`],
  ["is cut off", `{"b":[{"a":"${padding}"`],
  ["closes an item with a bracket", `{"b":[{"a":"${padding}"]]}`],
  ["has a number that a double would round", `{"b":[{"a":"${padding}","seed":9007199254740993}]}`],
  ["is nested too deep", `{"b":[{"a":"${padding}","c":${"[".repeat(198)}${"]".repeat(198)}}]}`],
  ["has too many values in all", `{"b":[${Array(3).fill(`{"a":[${"0,".repeat(400_000)}0]}`)}]}`],
  ["is not UTF-8", `{"b":[{"a":"${padding}\xff"}]}`],
])("a text that %s is left to the whole parser", (_name, text) => {
  expect(new ItemParser().parse(Buffer.from(text, "latin1"))).toBeUndefined();
});

test.each(["9007199254740991", "9007199254740993", "-90071992547409931234"])(
  "%s is written as it was read",
  (digits) => {
    const text = `{"n":${digits},"s":"{\\"$integer\\":\\"1\\"}"}`;
    expect(stringifyExact(parseJson(text).exact)).toBe(text);
  },
);

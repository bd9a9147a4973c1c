import fc from "fast-check";
import { expect, test } from "vitest";
import {
  isValueOf,
  mayReplace,
  placeholderFor,
  placeholdersIn,
  standInFor,
  valueFor,
} from "../../src/core/placeholder.js";
import { SPELLINGS, spell } from "../../src/support/escaping.js";

const parsed = (text) => placeholdersIn(text)[0];
const WAYS = [{}, ...SPELLINGS.map((spelling) => ({ spelling })), { margins: ["3d", ""] }];

test("no other short value has a placeholder's check", () => {
  const placeholder = parsed(placeholderFor("data", "pin-00000"));
  const others = Array.from({ length: 20_000 }, (_, number) => `pin-${String(number).padStart(5, "0")}`);
  expect(others.filter((value) => isValueOf(placeholder, value))).toEqual(["pin-00000"]);
});

test("a salted check is another in each project, and is still recognised", () => {
  const [one, other] = ["0a0a", "1b1b"].map((salt) => parsed(placeholderFor("data", "abc123", {}, salt)));
  expect(one.check).not.toBe(other.check);
  for (const placeholder of [one, other]) {
    const tried = ["abc123", "abc124", standInFor(placeholder)];
    expect(tried.map((value) => isValueOf(placeholder, value))).toEqual([true, false, true]);
  }
});

test("a value that was bound in one spelling goes back in any other", () => {
  const way = fc.constantFrom(...WAYS);
  const property = fc.property(
    fc.string({ minLength: 1, unit: "grapheme" }),
    way,
    way,
    (value, one, other) => {
      const [sent, said] = [spell(value, one), spell(value, other)];
      const [asked, answered] = [placeholderFor("data", sent, one), placeholderFor("data", said, other)];
      expect(isValueOf(parsed(asked), sent)).toBe(true);
      expect(valueFor(parsed(answered), new Map([[asked, sent]]))).toBe(said);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a credential's place takes another credential, but no word of a prompt", () => {
  const fitting = (text) =>
    ["sk-other", "test", "dummy", "lost", "two words"].filter((value) =>
      mayReplace(parsed(text), value, false),
    );
  expect(fitting(placeholderFor("credential", "q7Zr41xv"))).toEqual(["sk-other", "test", "dummy"]);
  expect(fitting(placeholderFor("data", "q7Zr41xv"))).toEqual([]);
  expect(fitting("[REDACTED:credential:3fa]")).toEqual(["sk-other", "test", "dummy", "lost"]);
});

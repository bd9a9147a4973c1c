import { LIMITS } from "../support/limits.js";
import { edges } from "./topic.js";

export const NUMERALS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
const LENGTH = new RegExp(
  String.raw`\b(\d[\d,]{0,8}|single|${NUMERALS.join("|")})[ -](word|token|sentence|paragraph)s?\b(?! (?:left|remaining|used|of context))`,
  "i",
);

export interface Length {
  readonly unit: "word" | "sentence" | "paragraph";
  readonly count: number;
}

/** The length that a text asks for: "in 500 words", "one sentence". */
export function readLength(text: string): Length | undefined {
  const match = LENGTH.exec(edges(text));
  if (!match) return undefined;
  const amount = (match[1] as string).toLowerCase();
  const unit = (match[2] as string).toLowerCase() as Length["unit"] | "token";
  const count = Number(amount.replaceAll(",", "")) || NUMERALS.indexOf(amount) + 1 || 1;
  if (unit === "token") return { unit: "word", count: Math.min(Math.ceil(count / 2), LIMITS.generatedWords) };
  return {
    unit,
    count: Math.min(count, { word: LIMITS.generatedWords, sentence: 1500, paragraph: 400 }[unit]),
  };
}

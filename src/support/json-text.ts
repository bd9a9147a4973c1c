import { isInteger, parse as parseLossless } from "lossless-json";
import { LIMITS } from "./limits.js";

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
/** Inside a string its quotes would be escaped. */
const MARKED_INTEGER = /\{\s*"\$integer":\s*"(-?(?:0|[1-9]\d*))"\s*\}/g;

/** The offset just past the string literal that opens at `start`. */
export function stringEnd(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let slashes = 0;
    while (text.charCodeAt(quote - 1 - slashes) === BACKSLASH) slashes++;
    if (slashes % 2 === 0) return quote + 1;
  }
  return text.length;
}

function isSafeAt(text: string, start: number): boolean {
  return Number.isSafeInteger(Number.parseInt(text.slice(start, start + 17), 10));
}

/** Refuses, before any memory is spent on it, a text past the limits. Says whether it holds a number that a double may round. */
function survey(text: string, limits: JsonLimits): { hasLongNumber: boolean; valueCount: number } {
  let depth = 0;
  let values = 0;
  let digits = 0;
  let hasLongNumber = false;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    digits = code >= 0x30 && code <= 0x39 ? digits + 1 : 0;
    if (code === QUOTE) index = stringEnd(text, index) - 1;
    else if (digits === 16) hasLongNumber ||= text[index - 16] !== "." && !isSafeAt(text, index - 15);
    else if (code === 0x5d || code === 0x7d) depth--;
    else if (code === 0x2c || code === 0x5b || code === 0x7b) {
      if (code !== 0x2c && ++depth > limits.jsonDepth) {
        throw new RangeError(`it is nested more than ${limits.jsonDepth} levels deep`);
      }
      if (++values > limits.jsonValues)
        throw new RangeError(`it holds more than ${limits.jsonValues} values`);
    }
  }
  return { hasLongNumber, valueCount: values };
}

export interface JsonLimits {
  readonly jsonDepth: number;
  readonly jsonValues: number;
}

export interface ParsedJson {
  readonly value: unknown;
  /** The same, but with `{ "$integer": "..." }` for each integer that a double would round, such as a seed. */
  readonly exact: unknown;
  /** As the limit counts them. */
  readonly valueCount: number;
}

/** Parses JSON from outside. Throws a `SyntaxError`, or a `RangeError` past a limit. */
export function parseJson(text: string, limits: JsonLimits = LIMITS): ParsedJson {
  const { hasLongNumber, valueCount } = survey(text, limits);
  const value: unknown = JSON.parse(text);
  if (!hasLongNumber) return { value, exact: value, valueCount };
  const exact = parseLossless(text, null, {
    parseNumber: (digits) => (isInteger(digits) ? exactInteger(digits) : Number(digits)),
    onDuplicateKey: ({ newValue }) => newValue,
  });
  return { value, exact, valueCount };
}

/** An integer as an `exact` value holds it. */
export function exactInteger(digits: string): number | { $integer: string } {
  return Number.isSafeInteger(Number(digits)) ? Number(digits) : { $integer: digits };
}

/** The JSON text of an `exact` value. */
export function stringifyExact(exact: unknown, indent?: number): string {
  let text: string | undefined;
  try {
    text = JSON.stringify(exact, null, indent);
  } catch {
    // A rule in code may hold a BigInt. A replacer would slow every other call down.
    text = JSON.stringify(
      exact,
      (_, item) => (typeof item === "bigint" ? { $integer: `${item}` } : item),
      indent,
    );
  }
  return text?.includes("$integer") ? text.replace(MARKED_INTEGER, "$1") : (text ?? "null");
}

const decoder = new TextDecoder();

/** UTF-8, without a byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

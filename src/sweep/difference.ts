import { inspect, isDeepStrictEqual } from "node:util";
import type { Redactor } from "../redaction/redactor.js";
import { formatPath } from "../support/json.js";
import { shortened } from "../support/printable.js";

export const PREVIEW_WIDTH = 64;
const CONTEXT = 32;

function textOf(value: unknown, redactor: Redactor): string {
  const text =
    typeof value === "string"
      ? JSON.stringify(value)
      : inspect(value, { depth: 6, breakLength: Infinity, compact: true });
  return redactor.text(text);
}

/** A value on one short line. */
export function preview(value: unknown, redactor: Redactor): string {
  return shortened(textOf(value, redactor), PREVIEW_WIDTH);
}

const isContainer = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null;

/** The first field in which two values differ, and the two values there. */
function narrow(one: unknown, other: unknown, path: PropertyKey[] = []): [PropertyKey[], unknown, unknown] {
  if (!isContainer(one) || !isContainer(other) || path.length > CONTEXT) return [path, one, other];
  const name = Object.keys({ ...other, ...one }).find((key) => !isDeepStrictEqual(one[key], other[key]));
  if (name === undefined) return [path, one, other];
  return narrow(one[name], other[name], [...path, Array.isArray(one) ? Number(name) : name]);
}

export interface Difference {
  /** Such as ` at steps[1].text` or ` in line 3`. Empty where the values are short enough to show whole. */
  readonly where: string;
  /** Each from just before the place where they part. */
  readonly one: string;
  readonly other: string;
}

export function differenceOf(one: unknown, other: unknown, redactor: Redactor): Difference {
  const [path, ...values] = narrow(one, other);
  const [text = "", otherText = ""] = values.map((value) => textOf(value, redactor));
  let shared = 0;
  while (shared < text.length && text[shared] === otherText[shared]) shared++;
  const isCut = Math.max(text.length, otherText.length) > PREVIEW_WIDTH && shared > CONTEXT;
  const opening = text.startsWith('"') ? '"' : "";
  const excerpt = (whole: string): string =>
    shortened(isCut ? `${opening}…${whole.slice(shared - CONTEXT)}` : whole, PREVIEW_WIDTH);
  const line = text.slice(0, shared).split("\\n").length;
  const where =
    (path.length ? ` at ${redactor.text(formatPath(path))}` : "") +
    (isCut && line > 1 ? ` in line ${line}` : "");
  return { where, one: excerpt(text), other: excerpt(otherText) };
}

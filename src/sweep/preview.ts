import { inspect } from "node:util";
import { shortened } from "../core/printable.js";
import type { Redactor } from "../redaction/redactor.js";

export const PREVIEW_WIDTH = 64;
const CONTEXT = 32;

function textOf(value: unknown, redactor: Redactor): string {
  const text =
    typeof value === "string"
      ? JSON.stringify(value)
      : inspect(value, { depth: 6, breakLength: Infinity, compact: true });
  return redactor.text(text);
}

/** A value on one short line, from just before where it departs from `other`. */
export function contrast(value: unknown, other: unknown, redactor: Redactor): string {
  const [text, otherText] = [textOf(value, redactor), textOf(other, redactor)];
  let shared = 0;
  while (shared < text.length && text[shared] === otherText[shared]) shared++;
  const fits = text.length <= PREVIEW_WIDTH || shared <= CONTEXT;
  return shortened(fits ? text : `…${text.slice(shared - CONTEXT)}`, PREVIEW_WIDTH);
}

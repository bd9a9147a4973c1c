// A placeholder cannot stand where a response has a JSON number, so there a secret becomes its stand-in.

import { placeholdersIn, standInFor } from "../core/placeholder.js";
import { isJsonNumber } from "../support/json-number.js";
import type { Redactor } from "./redactor.js";

/** A number long enough to be a secret, after its field's name if it has one. */
const NUMBER = /(?:"([^"\\]{1,80})"\s*:|[,:[])\s*(-?\d{4,}(?:\.\d+)?(?:[eE][+-]?\d+)?)(?=\s*[,}\]])/g;

/** The JSON that takes a number's place, if it is a secret. What a client sent is only compared, so it may be a text. */
export function standInOfNumber(digits: string, field: string, redactor: Redactor): string | undefined {
  const [placeholder] = placeholdersIn(redactor.number(digits, field) ?? "");
  if (placeholder && redactor.place === "request") return JSON.stringify(placeholder.text);
  return placeholder?.isNumber ? standInFor(placeholder) : undefined;
}

function mapNumbers(text: string, replace: (digits: string, field: string) => string | undefined): string {
  return text.replace(
    NUMBER,
    (found, field = "", digits) => found.slice(0, -digits.length) + (replace(digits, field) ?? digits),
  );
}

/** For a frame whose texts have been redacted already. */
export function redactNumbers(text: string, redactor: Redactor): string {
  return mapNumbers(text, (digits, field) => standInOfNumber(digits, field, redactor));
}

/** From the stand-in of each recorded number to the client's own. `texts` is what a match has bound. */
export function boundNumbers(texts: ReadonlyMap<string, string>): Map<string, string> {
  const numbers = new Map<string, string>();
  for (const [recorded, sent] of texts) {
    const [placeholder] = isJsonNumber(sent) ? placeholdersIn(recorded) : [];
    if (placeholder?.isNumber) numbers.set(standInFor(placeholder), sent);
  }
  return numbers;
}

export function replaceNumbers(text: string, numbers: ReadonlyMap<string, string>): string {
  return numbers.size === 0 ? text : mapNumbers(text, (digits) => numbers.get(digits));
}

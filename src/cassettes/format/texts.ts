import { TapeError } from "../../support/errors.js";
import { isObject, type JsonObject } from "../../support/json.js";
import { LIMITS } from "../../support/limits.js";

/** How the texts of a request are written, so that a changed word is a changed line and no answer stands twice. */

/** A request's own field of such a name is written with one more `$`. */
const MARKER = /^\$+(?:lines|said)$/;
/** More lines than this are data, which nobody reviews. */
const MOST_LINES = 20_000;
const SHORTEST_ECHO = 40;

/** The texts of the answer that a turn follows, by name. */
export type AnswerTexts = ReadonlyMap<string, string>;

/** A text's lines, if it has several. */
export function linesOf(text: string): string[] | undefined {
  const lines = text.trimEnd().includes("\n") ? text.split("\n", MOST_LINES + 1) : undefined;
  return lines && lines.length <= MOST_LINES ? lines : undefined;
}

function packText(text: string, said: AnswerTexts | undefined, shortest: number): unknown {
  if (text.length < shortest) return text;
  if (said && text.length >= SHORTEST_ECHO)
    for (const [name, whole] of said) if (whole === text) return { $said: name };
  const $lines = linesOf(text);
  return $lines ? { $lines } : text;
}

/** A text below `shortest` stays on its line. */
export function packTexts(value: unknown, said?: AnswerTexts, shortest = 0): unknown {
  if (typeof value === "string") return packText(value, said, shortest);
  if (Array.isArray(value)) return value.map((item) => packTexts(item, said, shortest));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [
      MARKER.test(name) ? `$${name}` : name,
      packTexts(item, said, shortest),
    ]),
  );
}

function markedText({ $lines, $said }: JsonObject, said: (() => AnswerTexts) | undefined): string {
  if ($lines !== undefined) {
    if (Array.isArray($lines) && $lines.every((line) => typeof line === "string")) return $lines.join("\n");
    throw new TapeError("$lines must be a list of texts");
  }
  const text = said?.().get($said as string);
  if (text !== undefined) return text;
  throw new TapeError("$said must name one of the values in the first take of the turn that it follows");
}

/** Undoes `packTexts` in place, as a copy would double the cost of reading a file. */
export function unpackTexts(value: unknown, said?: () => AnswerTexts, depth = 0): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (depth > LIMITS.jsonDepth) throw new TapeError(`it is nested more than ${LIMITS.jsonDepth} levels deep`);
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++)
      value[index] = unpackTexts(value[index], said, depth + 1);
    return value;
  }
  const fields = value as JsonObject;
  if (fields.$lines !== undefined || fields.$said !== undefined) return markedText(fields, said);
  let hasMarker = false;
  for (const name in fields) {
    hasMarker ||= name[1] === "$" && MARKER.test(name);
    if (typeof fields[name] === "object") fields[name] = unpackTexts(fields[name], said, depth + 1);
  }
  if (!hasMarker) return fields;
  return Object.fromEntries(
    Object.entries(fields).map(([name, item]) => [MARKER.test(name) ? name.slice(1) : name, item]),
  );
}

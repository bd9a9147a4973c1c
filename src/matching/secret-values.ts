import { isValueOf, mayReplace, type Placeholder } from "../core/placeholder.js";

const LONGEST_SECRET = 64 * 1024;
const MOST_ENDS = 2000;

/**
 * What a text has at `start` that may take a placeholder's place. The very value that was recorded comes first.
 * `until` is the literal after it, or where it must end.
 */
export function* secretsAt(
  placeholder: Placeholder,
  text: string,
  start: number,
  until: string | number,
): Generator<string> {
  const { kind, hasSpace, length = 0 } = placeholder;
  const rest = text.slice(start, kind === "unknown" ? undefined : start + Math.max(length, LONGEST_SECRET));
  const space = hasSpace ? -1 : rest.search(/\s/);
  const longest = space === -1 ? rest.length : space;
  const ends = new Set(typeof until === "number" ? [until - start] : []);
  if (typeof until === "string") {
    const reach = rest.slice(0, longest + until.length);
    for (let end = reach.indexOf(until); end !== -1 && ends.size < MOST_ENDS; ) {
      ends.add(end);
      end = end < longest ? reach.indexOf(until, end + 1) : -1;
    }
    if (length > 0 && text.startsWith(until, start + length)) ends.add(length);
  }
  const values = [...ends].filter((end) => end >= 0 && end <= longest).map((end) => rest.slice(0, end));
  if (kind === "unknown") return yield* values.slice(0, 1);
  for (const value of values) if (value && isValueOf(placeholder, value)) yield value;
  yield* values.filter((value) => mayReplace(placeholder, value, value === text));
}

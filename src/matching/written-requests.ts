import type { StoredRequest } from "../core/request.js";
import { Groups } from "../support/groups.js";

/** More requests than this with one sketch are left to `Candidates`, which finds where they differ. */
const MOST_ALIKE = 16;
const SKETCH_DEPTH = 6;
/** How many characters at each end of a text go into a sketch. */
const ENDS = 16;

/** Whether two JSON values are the same, in any order of their fields. `fits` judges the texts that differ. */
export function isSameJson(
  one: unknown,
  other: unknown,
  fits: (one: string, other: string) => boolean,
): boolean {
  if (one === other) return true;
  if (typeof one === "string" && typeof other === "string") return fits(one, other);
  if (typeof one !== "object" || typeof other !== "object" || !one || !other) return false;
  if (Array.isArray(one) || Array.isArray(other)) {
    if (!Array.isArray(one) || !Array.isArray(other) || one.length !== other.length) return false;
    for (let index = 0; index < one.length; index++)
      if (!isSameJson(one[index], other[index], fits)) return false;
    return true;
  }
  const [fields, others] = [one as Record<string, unknown>, other as Record<string, unknown>];
  for (const name in fields)
    if (!isSameJson(fields[name], Object.hasOwn(others, name) ? others[name] : undefined, fits)) return false;
  for (const name in others) if (!Object.hasOwn(fields, name) && others[name] !== undefined) return false;
  return true;
}

function sketchOfSpan(text: string, start: number, end: number): number {
  let sketch = 0;
  for (let at = start; at < end; at++) sketch = (Math.imul(sketch, 31) + text.charCodeAt(at)) | 0;
  return sketch;
}

/** A path may be another on replay, so of a text with one only the ends that lie outside all paths count. */
function sketchOfText(text: string): number {
  const { length } = text;
  const slash = text.indexOf("/");
  const head = sketchOfSpan(text, 0, Math.min(ENDS, slash === -1 ? length : slash));
  const start = Math.max(0, length - ENDS);
  if (slash === -1) return head + sketchOfSpan(text, start, length) + length;
  const pathEnd = text.indexOf("\n", text.lastIndexOf("/"));
  return pathEnd === -1 ? head : head + sketchOfSpan(text, Math.max(start, pathEnd), length);
}

/** A number that equal values share. It looks only at the ends of texts and lists, so it costs far less than a hash. */
function sketchOf(value: unknown, depth: number): number {
  if (typeof value === "string") return sketchOfText(value);
  let sketch = 0;
  if (typeof value !== "object" || !value || depth === 0) return typeof value === "number" ? value | 0 : 0;
  if (Array.isArray(value))
    return (
      (value.length +
        sketchOf(value[1], depth - 1) +
        Math.imul(sketchOf(value[value.length - 1], depth - 1), 31)) |
      0
    );
  for (const name in value)
    sketch = (sketch + sketchOf((value as Record<string, unknown>)[name], depth - 1)) | 0;
  return sketch;
}

/** Finds the turns that hold a request as it was sent, or but for its folders, with no normal form. */
export class WrittenRequests<Turn extends { readonly request: StoredRequest }> {
  private readonly bySketch = new Groups<number, Turn>();

  add(turn: Turn): void {
    this.bySketch.add(sketchOf(turn.request, SKETCH_DEPTH), turn);
  }

  remove(turn: Turn): void {
    this.bySketch.remove(sketchOf(turn.request, SKETCH_DEPTH), turn);
  }

  /** All that may, or none if they are too many. */
  alike(request: StoredRequest): Turn[] {
    const alike = this.bySketch.get(sketchOf(request, SKETCH_DEPTH));
    return alike && alike.size <= MOST_ALIKE ? [...alike] : [];
  }
}

import { LIMITS, megabytes } from "../../core/limits.js";
import { numbersIn, seriesLength } from "./series.js";

/** A frame or a socket's message: its time, for a message its sender, and its content. */
export type TimedRow = readonly [at: number, ...rest: unknown[]];
/** A row whose time is a series is a template, and stands for one row at each of those times. */
export type PackedRow = readonly [at: number | string, ...rest: unknown[]];

export type Value =
  | { readonly text: string | readonly string[]; readonly cuts?: string | undefined }
  | { readonly numbers: string }
  | { readonly raw: string };

/** What fills the holes in a take's templates. */
export interface Filling {
  readonly values?: Readonly<Record<string, Value>> | undefined;
  /** The characters that the provider writes as `\u003c`. */
  readonly escapes?: string | undefined;
}

/** `{{name}}` takes a value's next piece, and `{{*name}}` all of its text. `{{}}` is two braces. */
const HOLE = /\{\{(\*?[\w $-]*)\}\}/;
/** Whether JSON may write a text in another way than as it is. */
const NEEDS_ESCAPE = /["\\\p{Cc}\p{Cs}\u{10000}-\u{10ffff}]/u;

export const holeFor = (name: string): string => `{{${name}}}`;
export const outsideHoles = (text: string): string => text.replaceAll("{{", holeFor(""));

export function textOfValue(value: Value): string {
  if (!("text" in value)) return "raw" in value ? value.raw : "";
  return typeof value.text === "string" ? value.text : value.text.join("\n");
}

/** A text as it stands between the quotes of a JSON string. */
export function spelled(text: string, escapes: string | undefined): string {
  const json = NEEDS_ESCAPE.test(text) ? JSON.stringify(text).slice(1, -1) : text;
  if (!escapes) return json;
  return json.replace(/[^\w "\\]/g, (unit) =>
    escapes.includes(unit) ? `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}` : unit,
  );
}

/** The last piece takes what is left, so a text can be edited without its cuts. */
function piecesOf(value: Value, escapes: string | undefined): string[] {
  if ("numbers" in value) return numbersIn(value.numbers).map(String);
  if ("raw" in value) return [value.raw];
  const text = textOfValue(value);
  let end = 0;
  return numbersIn(value.cuts || "0").map((length, index, cuts) => {
    const start = end;
    end = index === cuts.length - 1 ? text.length : end + length;
    return spelled(text.slice(start, end), escapes);
  });
}

const wholeOf = (value: Value, escapes: string | undefined): string =>
  "raw" in value ? value.raw : spelled(textOfValue(value), escapes);

/** The rows that were packed. `faultIn` must have passed them. */
export function expandRows(rows: readonly PackedRow[], { values = {}, escapes }: Filling): TimedRow[] {
  const pieces = new Map<string, Iterator<string, undefined>>();
  const expanded: TimedRow[] = [];
  for (const row of rows) {
    if (typeof row[0] === "number") {
      expanded.push(row as TimedRow);
      continue;
    }
    const parts = (row.at(-1) as string).split(HOLE);
    // What is the same in each of its frames is put in once.
    let start = parts[0] as string;
    const holes: { readonly pieces: Iterator<string, undefined>; after: string }[] = [];
    for (let index = 1; index < parts.length; index += 2) {
      const [hole, after] = [parts[index] as string, parts[index + 1] as string];
      if (hole !== "" && hole[0] !== "*") {
        if (!pieces.has(hole)) pieces.set(hole, piecesOf(values[hole] as Value, escapes).values());
        holes.push({ pieces: pieces.get(hole) as Iterator<string, undefined>, after });
        continue;
      }
      const fixed = (hole === "" ? "{{" : wholeOf(values[hole.slice(1)] as Value, escapes)) + after;
      const last = holes.at(-1);
      if (last) last.after += fixed;
      else start += fixed;
    }
    for (const at of numbersIn(row[0])) {
      let content = start;
      for (const hole of holes) content += (hole.pieces.next().value ?? "") + hole.after;
      expanded.push(row.length === 2 ? [at, content] : [at, row[1], content]);
    }
  }
  return expanded;
}

const lengthOf = (value: Value): number =>
  "text" in value && typeof value.text !== "string"
    ? value.text.reduce((sum, line) => sum + line.length + 1, 0)
    : textOfValue(value).length;

/** Why rows cannot be expanded, and where in the take, if they cannot. A few bytes may ask for any number of frames. */
export function faultIn(
  rows: readonly PackedRow[],
  field: string,
  { values = {} }: Filling,
): string | undefined {
  const tooMany = `stands for more than ${LIMITS.takeFrames} frames, or ${megabytes(LIMITS.cassetteBytes)}`;
  let pieces = 0;
  for (const [name, value] of Object.entries(values)) {
    pieces += seriesLength("numbers" in value ? value.numbers : ("text" in value && value.cuts) || "0");
    if (Number.isNaN(pieces)) return `values.${name}: must have numbers such as "4 7*3"`;
    if (pieces > LIMITS.takeFrames * 10) return `values.${name}: ${tooMany}`;
  }
  let frames = 0;
  let bytes = 0;
  for (const [index, row] of rows.entries()) {
    if (typeof row[0] === "number") continue;
    const count = seriesLength(row[0]);
    const template = row.at(-1);
    if (Number.isNaN(count) || typeof template !== "string")
      return `${field}[${index}]: must have a time, or times such as "310 +12.5*3" and a template`;
    let size = template.length;
    const parts = template.split(HOLE);
    for (let part = 1; part < parts.length; part += 2) {
      const hole = parts[part] as string;
      const name = hole[0] === "*" ? hole.slice(1) : hole;
      if (hole && !Object.hasOwn(values, name)) return `${field}[${index}]: values has no "${name}"`;
      if (name !== hole) size += lengthOf(values[name] as Value);
    }
    frames += count;
    bytes += count * size;
    if (frames > LIMITS.takeFrames || bytes > LIMITS.cassetteBytes) return `${field}[${index}]: ${tooMany}`;
  }
  return undefined;
}

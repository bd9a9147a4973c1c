import { LIMITS, megabytes } from "../../support/limits.js";
import { unicodeEscape } from "../../support/printable.js";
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
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON escapes them
const MAY_NEED_ESCAPE = /["\\\0-\x1f\ud800-\udfff]/g;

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
  return json.replace(/[^\w "\\]/g, (unit) => (escapes.includes(unit) ? unicodeEscape(unit) : unit));
}

/** The last piece takes what is left, so a text can be edited without its cuts. */
function piecesOf(value: Value, escapes: string | undefined): string[] {
  if ("numbers" in value) return numbersIn(value.numbers).map(String);
  if ("raw" in value) return [value.raw];
  const text = textOfValue(value);
  const cuts = numbersIn(value.cuts || "0");
  const pieces: string[] = [];
  // Only the few pieces with such a character need spelling.
  const nextOdd = (from: number): number => {
    MAY_NEED_ESCAPE.lastIndex = from;
    return MAY_NEED_ESCAPE.test(text) ? MAY_NEED_ESCAPE.lastIndex - 1 : text.length;
  };
  let odd = nextOdd(0);
  for (let index = 0, start = 0; index < cuts.length; index++) {
    const end = index === cuts.length - 1 ? text.length : start + (cuts[index] as number);
    const piece = text.slice(start, end);
    pieces.push(escapes || odd < end ? spelled(piece, escapes) : piece);
    if (odd < end) odd = nextOdd(end);
    start = end;
  }
  return pieces;
}

const wholeOf = (value: Value, escapes: string | undefined): string =>
  "raw" in value ? value.raw : spelled(textOfValue(value), escapes);

/** A row's template, with what is the same in each of its frames put in. */
interface FrameTemplate {
  start: string;
  readonly holes: { readonly name: string; after: string }[];
}

function templateOf(text: string, { values = {}, escapes }: Filling): FrameTemplate {
  const parts = text.split(HOLE);
  const template: FrameTemplate = { start: parts[0] as string, holes: [] };
  for (let index = 1; index < parts.length; index += 2) {
    const name = parts[index] as string;
    const after = parts[index + 1] as string;
    if (name !== "" && name[0] !== "*") {
      template.holes.push({ name, after });
      continue;
    }
    const fixed = (name === "" ? "{{" : wholeOf(values[name.slice(1)] as Value, escapes)) + after;
    const last = template.holes.at(-1);
    if (last) last.after += fixed;
    else template.start += fixed;
  }
  return template;
}

/** Hands out the pieces of a take's values, each once. */
class ValuePieces {
  private readonly byName = new Map<string, { readonly all: readonly string[]; used: number }>();

  constructor(private readonly filling: Filling) {}

  /** For so many frames: what stands from a template's first hole to its last. */
  between({ holes }: FrameTemplate, count: number): string[] {
    const middles: string[] = [];
    const sources = holes.map(({ name }) => this.of(name));
    for (let frame = 0; frame < count; frame++) {
      let middle = "";
      for (let index = 0; index < sources.length; index++) {
        const source = sources[index] as (typeof sources)[number];
        if (index > 0) middle += holes[index - 1]?.after;
        middle += source.all[source.used++] ?? "";
      }
      middles.push(middle);
    }
    return middles;
  }

  private of(name: string): { readonly all: readonly string[]; used: number } {
    const { values = {}, escapes } = this.filling;
    const pieces = this.byName.get(name) ?? { all: piecesOf(values[name] as Value, escapes), used: 0 };
    this.byName.set(name, pieces);
    return pieces;
  }
}

export const timesOf = (row: PackedRow): number[] =>
  typeof row[0] === "number" ? [row[0]] : numbersIn(row[0]);

/** The rows that were packed. `faultIn` must have passed them. */
export function expandRows(rows: readonly PackedRow[], filling: Filling): TimedRow[] {
  const pieces = new ValuePieces(filling);
  const expanded: TimedRow[] = [];
  for (const row of rows) {
    if (typeof row[0] === "number") {
      expanded.push(row as TimedRow);
      continue;
    }
    const template = templateOf(row.at(-1) as string, filling);
    const end = template.holes.at(-1)?.after ?? "";
    const times = numbersIn(row[0]);
    pieces.between(template, times.length).forEach((middle, index) => {
      const [at, content] = [times[index] as number, template.start + middle + end];
      expanded.push(row.length === 2 ? [at, content] : [at, row[1], content]);
    });
  }
  return expanded;
}

/**
 * The contents of those rows as one text, made with no row or text for each frame. `isFit` judges each template once,
 * with a NUL for each piece: a piece has no line break. `undefined` if it turns one down, or one is no text.
 */
export function joinRows(
  rows: readonly PackedRow[],
  filling: Filling,
  isFit: (content: string) => boolean,
): { text: string; count: number } | undefined {
  const pieces = new ValuePieces(filling);
  let text = "";
  let count = 0;
  for (const row of rows) {
    const times = row[0];
    const content = row[1];
    if (typeof content !== "string") return undefined;
    const template = typeof times === "number" ? { start: content, holes: [] } : templateOf(content, filling);
    let outline = template.start;
    for (const { name, after } of template.holes) {
      if ("raw" in (filling.values?.[name] ?? {})) return undefined;
      outline += `\0${after}`;
    }
    if (!isFit(outline)) return undefined;
    const frames = typeof times === "number" ? 1 : seriesLength(times);
    const end = template.holes.at(-1)?.after ?? "";
    text +=
      frames === 1 && outline === template.start
        ? outline
        : template.start + pieces.between(template, frames).join(end + template.start) + end;
    count += frames;
  }
  return { text, count };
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

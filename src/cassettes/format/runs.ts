import { tryParse } from "../../support/json.js";
import { fitsSeries, listedSeries, steppedSeries } from "./series.js";
import {
  type Filling,
  holeFor,
  outsideHoles,
  type PackedRow,
  spelled,
  type TimedRow,
  type Value,
} from "./templates.js";
import { linesOf } from "./texts.js";

/** Finds what differs between the events of a stream. It knows JSON, and no provider's format. */

/** A value in an event's JSON. */
interface EventField {
  readonly start: number;
  readonly end: number;
  /** Its field's name, and which of the event's fields of that name it is. */
  readonly field: string;
  readonly key: string;
  readonly text: string;
  readonly isNumber: boolean;
  /** What takes its place in the template. */
  hole?: string;
}

interface ReadRow {
  readonly row: TimedRow;
  readonly slots: readonly EventField[];
  /** All but the slots. */
  readonly shape: string;
}

/** The slots of one field in neighbouring events. */
interface Chain {
  readonly slots: EventField[];
  /** Those that differ from a neighbour of the same shape, or that are in a run with such. */
  readonly varying: Set<EventField>;
  run: EventField[];
  last: ReadRow;
  lastIndex: number;
}

const STRING = String.raw`"([^"\\]*(?:\\.[^"\\]*)*)"`;
/** A field with a text or a number; any other text; or the spaces with which some providers pad an event. */
const TOKEN = new RegExp(
  String.raw`"([\w$-]{1,40})": ?(?:${STRING}|(-?\d[\d.eE+-]*))|${STRING}|(?<=["\]}\w])( *)(?=\}\s{0,4}$)`,
  "g",
);
const ESCAPE = /\\(?:u([0-9a-f]{4})|.)/g;
const PADDING = "padding";
/** A larger frame holds media or vectors. */
const LARGEST_FRAME = 32 * 1024;
/** A longer text with no space in it is base64. */
const LONGEST_WORD = 256;
/** A text this long is worth reading by itself, and is often stated again. */
const SHORTEST_PROSE = 40;
const SHORTEST_START = 60;
/** A ping or two may come between the deltas of one text. */
const WIDEST_GAP = 3;

const contentOf = (row: TimedRow): unknown => row.at(-1);
const isProse = ({ text, field }: EventField): boolean => field !== PADDING && /[\s\P{ASCII}]/u.test(text);

function isReadable(row: TimedRow): boolean {
  const content = contentOf(row);
  return typeof content === "string" && content.length <= LARGEST_FRAME && fitsSeries(row[0]);
}

function escapesIn(rows: readonly TimedRow[]): string | undefined {
  const units = new Set<string>();
  for (const row of rows) {
    const content = contentOf(row) as string;
    if (!content.includes("\\u")) continue;
    for (const [, hex] of content.matchAll(ESCAPE))
      if (hex && hex >= "0020") units.add(String.fromCharCode(Number.parseInt(hex, 16)));
  }
  return [...units].sort().join("") || undefined;
}

function readRow(row: TimedRow, escapes: string | undefined): ReadRow {
  const content = contentOf(row) as string;
  const slots: EventField[] = [];
  const counts = new Map<string, number>();
  let shape = row.length > 2 ? String(row[1]) : "";
  let position = 0;
  for (const { 0: token, 1: field = PADDING, 2: string, 3: number, 5: spaces, index } of content.matchAll(
    TOKEN,
  )) {
    const raw = string ?? number ?? spaces;
    if (raw === undefined || (raw.length > LONGEST_WORD && !/[\s\\\P{ASCII}]/u.test(raw))) continue;
    const text = raw.includes("\\") ? tryParse(`"${raw}"`) : raw;
    if (typeof text !== "string" || spelled(text, escapes) !== raw) continue;
    const end = index + token.length - (string === undefined ? 0 : 1);
    const count = (counts.get(field) ?? 0) + 1;
    counts.set(field, count);
    const start = end - raw.length;
    slots.push({ start, end, field, key: `${count} ${field}`, text, isNumber: number !== undefined });
    shape += `${content.slice(position, start)}\0`;
    position = end;
  }
  return { row, slots, shape: shape + content.slice(position) };
}

function chainsIn(rows: readonly ReadRow[]): Chain[] {
  const all: Chain[] = [];
  const open = new Map<string, Chain>();
  const endRun = ({ run, varying }: Chain): void => {
    if (run.some(({ text }) => text !== run[0]?.text)) for (const slot of run) varying.add(slot);
  };
  for (const [index, row] of rows.filter(({ slots }) => slots.length > 0).entries()) {
    for (const slot of row.slots) {
      let chain = open.get(slot.key);
      if (!chain || index - chain.lastIndex > WIDEST_GAP) {
        chain = { slots: [], varying: new Set(), run: [], last: row, lastIndex: index };
        open.set(slot.key, chain);
        all.push(chain);
      }
      if (chain.last.shape !== row.shape) {
        endRun(chain);
        chain.run = [];
      }
      chain.slots.push(slot);
      chain.run.push(slot);
      chain.last = row;
      chain.lastIndex = index;
    }
  }
  for (const chain of all) endRun(chain);
  return all;
}

/** Prose goes on in events of another shape, such as the last, which has the finish reason too. */
function piecesIn({ slots, varying }: Chain): readonly EventField[] {
  const said = slots.filter(({ text }) => text !== "");
  const isOneText = said.some(isProse) && said.some(({ text }) => text !== said[0]?.text);
  if (!isOneText) return [...varying];
  // The event that ends a text may state all of it again, in a field of the same name.
  const whole = said.slice(0, -1).reduce((sum, { text }) => sum + text, "");
  return slots.filter((slot) => varying.has(slot) || (slot.text !== "" && slot.text !== whole));
}

class Values {
  readonly byName = new Map<string, Value>();
  private readonly namesByText = new Map<string, string>();
  private readonly counts = new Map<string, number>();

  addPieces(slots: readonly EventField[]): void {
    const numbers = slots.map(({ text, isNumber }) =>
      isNumber && /^(?:0|[1-9]\d*)$/.test(text) ? Number(text) : -1,
    );
    const name = this.nameFor(slots[0] as EventField);
    for (const slot of slots) slot.hole = name;
    if (numbers.every(fitsSeries)) return void this.byName.set(name, { numbers: steppedSeries(numbers) });
    const texts = slots.map(({ text }) => text);
    this.addText(name, texts.join(""), listedSeries(texts.map(({ length }) => length)));
  }

  /** Returns the hole that stands for it. */
  addRaw(raw: string): string {
    const name = this.nameFor({ field: "start" });
    this.byName.set(name, { raw });
    return holeFor(`*${name}`);
  }

  addWhole(slot: EventField): void {
    const isKnown = this.namesByText.has(slot.text);
    const isWorthIt = slot.text.length >= SHORTEST_PROSE || slot.end - slot.start > slot.text.length;
    if (!isProse(slot) || !(isKnown || isWorthIt)) return;
    if (!isKnown) this.addText(this.nameFor(slot), slot.text);
    slot.hole = `*${this.namesByText.get(slot.text)}`;
  }

  private addText(name: string, text: string, cuts?: string): void {
    this.byName.set(name, { text: linesOf(text) ?? text, ...(cuts && { cuts }) });
    this.namesByText.set(text, name);
  }

  private nameFor({ field }: Pick<EventField, "field">): string {
    const count = (this.counts.get(field) ?? 0) + 1;
    this.counts.set(field, count);
    return count > 1 || field === "__proto__" ? `${field} ${count}` : field;
  }
}

function templateOf({ row, slots }: ReadRow): string | undefined {
  const content = contentOf(row) as string;
  let template = "";
  let position = 0;
  for (const { start, end, hole } of slots) {
    if (hole === undefined) continue;
    template += outsideHoles(content.slice(position, start)) + holeFor(hole);
    position = end;
  }
  return template ? template + outsideHoles(content.slice(position)) : undefined;
}

/** The fields with which most events open, such as an id and a model, if those are long. */
function commonStart(templates: readonly string[]): string {
  const sample = templates[Math.floor(templates.length / 2)]?.split("{{")[0] ?? "";
  const opening = sample.slice(0, SHORTEST_START);
  const alike = opening.length < SHORTEST_START ? [] : templates.filter((other) => other.startsWith(opening));
  let length = alike.length > 2 ? sample.length : 0;
  for (const other of alike) {
    let same = 0;
    while (same < length && other[same] === sample[same]) same++;
    length = same;
  }
  const start = sample.slice(0, sample.lastIndexOf(",", length - 1) + 1);
  return length > 0 && start.length >= SHORTEST_START ? start : "";
}

/** The rows as templates, and the values that fill them. A row that nothing can be taken out of stays as it is. */
export function packRows(rows: readonly TimedRow[]): Filling & { readonly rows: PackedRow[] } {
  const escapes = escapesIn(rows.filter(isReadable));
  const read = rows.map((row) => (isReadable(row) ? readRow(row, escapes) : { row, slots: [], shape: "" }));
  const values = new Values();
  for (const pieces of chainsIn(read).map(piecesIn)) if (pieces.length > 0) values.addPieces(pieces);
  for (const { slots } of read) for (const slot of slots) if (!slot.hole) values.addWhole(slot);

  const runs: { row: TimedRow; template: string | undefined; times: number[] }[] = [];
  for (const one of read) {
    const { row } = one;
    const template = templateOf(one);
    const last = runs.at(-1);
    const isSameSender = row.length === 2 || last?.row[1] === row[1];
    if (template && last?.template === template && isSameSender) last.times.push(row[0]);
    else runs.push({ row, template, times: [row[0]] });
  }
  const start = commonStart(
    runs.flatMap(({ row, template }) => template ?? (isReadable(row) ? (contentOf(row) as string) : [])),
  );
  const hole = start && values.addRaw(start);
  for (const run of start ? runs.filter(({ row }) => isReadable(row)) : []) {
    const template = run.template ?? outsideHoles(contentOf(run.row) as string);
    if (template.startsWith(start)) run.template = hole + template.slice(start.length);
  }
  const packed = runs.map(({ row, template, times }): PackedRow => {
    return template ? [steppedSeries(times), ...row.slice(1, -1), template] : row;
  });
  if (values.byName.size === 0) return { rows: packed };
  return { escapes, values: Object.fromEntries(values.byName), rows: packed };
}

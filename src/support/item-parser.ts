import { isUtf8 } from "node:buffer";
import { isObject, type JsonObject } from "./json.js";
import { type JsonLimits, type ParsedJson, parseJson } from "./json-text.js";
import { LIMITS } from "./limits.js";

/** An object that stands in a list, such as a message or a tool. */
interface Item {
  readonly bytes: Buffer;
  readonly value: unknown;
  readonly valueCount: number;
  /** The item that came after it last time. */
  next: Item | undefined;
}

export interface SharedJson {
  readonly value: unknown;
  /** Joined, they are the bytes that were parsed. */
  readonly parts: readonly (Buffer | string)[];
}

const SHORTEST_TEXT = 2048;
const REMEMBERED_BYTES = 16 * 1024 * 1024;
/** What an item costs beside its bytes. A text of many smaller ones is quicker to parse whole. */
const ITEM_BYTES = 64;
const HASHED_BYTES = 160;
/** The two together are within the limit, so a text that is too deep is always left to the caller. */
const OUTLINE_LIMITS = { ...LIMITS, jsonDepth: 20 };
const ITEM_LIMITS = { ...LIMITS, jsonDepth: LIMITS.jsonDepth - OUTLINE_LIMITS.jsonDepth };

const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/** The offset of the next bracket or brace that is not inside a string, or the end. */
function nextBracket(bytes: Buffer, from: number): number {
  const { length } = bytes;
  for (let at = from; at < length; at++) {
    const byte = bytes[at];
    if (byte === OPEN_OBJECT || byte === CLOSE_OBJECT || byte === OPEN_LIST || byte === CLOSE_LIST) return at;
    if (byte === QUOTE)
      for (at++; at < length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
  }
  return length;
}

function objectEnd(bytes: Buffer, start: number): number {
  let at = start;
  for (let depth = 1; depth > 0 && at < bytes.length; ) {
    at = nextBracket(bytes, at + 1);
    depth += bytes[at] === OPEN_OBJECT || bytes[at] === OPEN_LIST ? 1 : -1;
  }
  return at + 1;
}

function hashAt(bytes: Buffer, start: number): number {
  let hash = 0;
  const end = Math.min(bytes.length, start + HASHED_BYTES);
  for (let at = start; at < end; at++) hash = (Math.imul(hash, 31) + (bytes[at] as number)) | 0;
  return hash >> 1;
}

function standsAt(item: Item | undefined, bytes: Buffer, start: number): item is Item {
  const end = start + (item?.bytes.length ?? Infinity);
  return end <= bytes.length && item?.bytes.compare(bytes, start, end) === 0;
}

/** In an outline, each object in a list stands for the item whose number it holds. */
function fillIn(outline: unknown, items: readonly Item[]): void {
  if (isObject(outline)) for (const name in outline) fillIn(outline[name], items);
  if (!Array.isArray(outline)) return;
  for (let index = 0; index < outline.length; index++) {
    if (isObject(outline[index])) outline[index] = items[(outline[index] as JsonObject).i as number]?.value;
    else fillIn(outline[index], items);
  }
}

/**
 * Each turn of a conversation sends all the earlier messages again, and each conversation the same tools. This parses
 * only the items that it has not seen, so the values that it gives share their items. Those are frozen.
 */
export class ItemParser {
  /** By a hash of their first bytes. */
  private readonly items = new Map<number, Item>();
  private heldBytes = 0;

  /** `undefined` leaves a text to `parseJson`: one that is small, huge, faulty, or has a very long number. */
  parse(bytes: Buffer): SharedJson | undefined {
    if (bytes.length < SHORTEST_TEXT || bytes.length > REMEMBERED_BYTES) return undefined;
    if (this.heldBytes > REMEMBERED_BYTES) {
      this.items.clear();
      this.heldBytes = 0;
    }
    try {
      return this.split(bytes);
    } catch {
      return undefined;
    }
  }

  private split(bytes: Buffer): SharedJson | undefined {
    const items: Item[] = [];
    const parts: (Buffer | string)[] = [];
    const open: number[] = [];
    let outline = "";
    let position = 0;
    let valueCount = 0;
    for (let at = nextBracket(bytes, 0); at < bytes.length; at = nextBracket(bytes, at + 1)) {
      const bracket = bytes[at] as number;
      if (bracket === CLOSE_LIST || bracket === CLOSE_OBJECT) open.pop();
      else if (bracket === OPEN_LIST || open[open.length - 1] !== OPEN_LIST) open.push(bracket);
      else {
        const item = this.itemAt(bytes, at, items[items.length - 1]);
        const before =
          at === position + 1 && bytes[position] === COMMA ? "," : textOf(bytes.subarray(position, at));
        outline += `${before}{"i":${items.push(item) - 1}}`;
        parts.push(before, item.bytes);
        valueCount += item.valueCount;
        position = at + item.bytes.length;
        at = position - 1;
      }
      if (open.length > OUTLINE_LIMITS.jsonDepth || items.length > ITEM_BYTES + at / ITEM_BYTES)
        return undefined;
      if (valueCount > LIMITS.jsonValues) return undefined;
    }
    const rest = textOf(bytes.subarray(position));
    const { value } = parsePlain(outline + rest, {
      ...OUTLINE_LIMITS,
      jsonValues: LIMITS.jsonValues - valueCount,
    });
    fillIn(value, items);
    parts.push(rest);
    return { value, parts };
  }

  private itemAt(bytes: Buffer, start: number, previous: Item | undefined): Item {
    if (standsAt(previous?.next, bytes, start)) return previous.next;
    const hash = hashAt(bytes, start);
    let item = this.items.get(hash);
    if (!standsAt(item, bytes, start)) {
      const own = Buffer.from(bytes.subarray(start, objectEnd(bytes, start)));
      const { value, valueCount } = parsePlain(textOf(own), ITEM_LIMITS);
      item = { bytes: own, value: frozen(value), valueCount, next: undefined };
      this.items.set(hash, item);
      this.heldBytes += own.length + ITEM_BYTES;
    }
    if (previous) previous.next = item;
    return item;
  }
}

function frozen(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  for (const inner of Object.values(value)) frozen(inner);
  return Object.freeze(value);
}

function textOf(bytes: Buffer): string {
  if (!isUtf8(bytes)) throw new SyntaxError("it is not UTF-8");
  return bytes.toString();
}

function parsePlain(text: string, limits: JsonLimits): ParsedJson {
  const parsed = parseJson(text, limits);
  if (parsed.exact !== parsed.value) throw new RangeError("it has a very long number");
  return parsed;
}

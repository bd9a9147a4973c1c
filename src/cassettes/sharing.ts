import { crc32 } from "node:zlib";
import { canonicalJson, isObject, type JsonObject } from "../core/json.js";
import { conversationIn, isInstruction } from "./conversation.js";
import type { Continues } from "./schema.js";

type Shares = Continues["shares"];
type Range = [from: number, to: number];

/** A shorter field stays in its own file, where a reader sees it. */
const LEAST_SHARED_FIELD = 200;
/** Below this saving, a file that stands alone is worth more. */
const LEAST_SAVING = 1024;

/** The turns of a conversation hold the same objects, so each is hashed once. */
const checksums = new WeakMap<object, number>();

function checksumOf(value: unknown): number {
  if (typeof value !== "object" || value === null) return crc32(canonicalJson(value));
  if (!checksums.has(value)) checksums.set(value, crc32(canonicalJson(value)));
  return checksums.get(value) as number;
}

function sharedValues(shares: Shares, earlier: JsonObject): unknown[] {
  let values: unknown[] = [];
  for (const field of Object.keys(shares).sort()) {
    const share = shares[field] as Shares[string];
    const value = earlier[field];
    if (share === true || !Array.isArray(value)) values = values.concat(value);
    else for (const range of share) values = values.concat(value.slice(...range));
  }
  return values;
}

/** A hash of what a turn takes from the body of an earlier one. */
export function hashOfShared(shares: Shares, earlier: JsonObject): string {
  const sums = sharedValues(shares, earlier).map(checksumOf);
  return crc32(sums.join()).toString(16).padStart(8, "0");
}

/** A turn's whole body, or `undefined` if the two do not fit together. */
export function joinBodies(own: unknown, shares: Shares, earlier: unknown): JsonObject | undefined {
  if (!isObject(own) || !isObject(earlier)) return undefined;
  const body = { ...own };
  for (const [field, share] of Object.entries(shares)) {
    if (!Object.hasOwn(earlier, field) || (share === true && Object.hasOwn(own, field))) return undefined;
    const value = share === true ? earlier[field] : joinLists(own[field], share, earlier[field]);
    if (value === undefined) return undefined;
    body[field] = value;
  }
  return body;
}

function joinLists(own: unknown, ranges: readonly Range[], earlier: unknown): unknown[] | undefined {
  if (!Array.isArray(own) || !Array.isArray(earlier)) return undefined;
  const items: unknown[] = [];
  let used = 0;
  for (const [from, to] of ranges) {
    while (items.length < from && used < own.length) items.push(own[used++]);
    if (items.length !== from || to > earlier.length) return undefined;
    while (items.length < to) items.push(earlier[items.length]);
  }
  return items.concat(own.slice(used));
}

function isSameJson(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  if (typeof one !== "object" || typeof other !== "object" || !one || !other) return false;
  const names = Object.keys(one);
  return (
    Array.isArray(one) === Array.isArray(other) &&
    names.length === Object.keys(other).length &&
    names.every((name) => isSameJson((one as JsonObject)[name], (other as JsonObject)[name]))
  );
}

/** The places at which a body has the items of an earlier turn of its conversation. None if `earlier` is not one. */
export function sharedPlaces(body: unknown, earlier: unknown): number[] {
  const own = conversationIn(body);
  const other = conversationIn(earlier);
  // An earlier turn is a shorter one, so no two files can continue each other.
  if (!own || other?.field !== own.field || other.items.length >= own.items.length) return [];
  const places = [...other.items.keys()].filter((index) => isSameJson(own.items[index], other.items[index]));
  return places.every((index) => isInstruction(own.items[index])) ? [] : places;
}

/** What a body adds to an earlier turn, and what it shares. `undefined` if it shares too little. */
export function splitBody(
  body: JsonObject,
  earlier: JsonObject,
): { own: JsonObject; shares: Shares } | undefined {
  const conversation = conversationIn(body);
  const places = new Set(sharedPlaces(body, earlier));
  if (!conversation || places.size === 0) return undefined;
  const ranges: Range[] = [];
  for (const place of places) {
    const last = ranges.at(-1);
    if (last?.[1] === place) last[1]++;
    else ranges.push([place, place + 1]);
  }
  const own = {
    ...body,
    [conversation.field]: conversation.items.filter((_item, index) => !places.has(index)),
  };
  const shares: Shares = { [conversation.field]: ranges };
  for (const [field, value] of Object.entries(body)) {
    if (field === "__proto__" || !isSameJson(value, earlier[field])) continue;
    if (canonicalJson(value).length < LEAST_SHARED_FIELD) continue;
    shares[field] = true;
    delete own[field];
  }
  let saving = 0;
  const isWorthIt = sharedValues(shares, earlier).some((value) => {
    saving += canonicalJson(value).length;
    return saving >= LEAST_SAVING;
  });
  return isWorthIt ? { own, shares } : undefined;
}

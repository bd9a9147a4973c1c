import { crc32 } from "node:zlib";
import type { JsonObject } from "./json.js";

/** From here on, a call into zlib is quicker than a loop. */
const LONG_TEXT = 256;

// The two halves of the last hash. Returning a pair from each call would allocate more than hashing costs.
let low = 0;
let high = 0;

function mix(word: number): void {
  low = Math.imul(low ^ word, 0x9e3779b1);
  low ^= low >>> 15;
  high = Math.imul(high ^ word, 0x85ebca6b);
  high ^= high >>> 13;
}

function mixText(text: string): void {
  mix(text.length);
  if (text.length >= LONG_TEXT) mix(crc32(text));
  else for (let index = 0; index < text.length; index++) mix(text.charCodeAt(index));
}

function mixValue(value: unknown): void {
  if (typeof value === "string") {
    mixText(value);
  } else if (Array.isArray(value)) {
    mix(~value.length);
    for (const item of value) mixValue(item);
  } else if (typeof value === "object" && value !== null) {
    mixFields(value as JsonObject);
  } else {
    mix(-1);
    mixText(String(value));
  }
}

/** Each field is hashed alone and the results are added, so their order does not matter and nothing is sorted. */
function mixFields(fields: JsonObject): void {
  let lowSum = low;
  let highSum = high;
  for (const name in fields) {
    if (fields[name] === undefined) continue;
    low = 1;
    high = 2;
    mixText(name);
    mixValue(fields[name]);
    lowSum = (lowSum + low) | 0;
    highSum = (highSum + high) | 0;
  }
  low = lowSum;
  high = highSum;
  mix(-2);
}

/** A quick 53-bit hash of a JSON value, whatever its key order. For seeds and buckets: equal ones prove nothing. */
export function fingerprint(value: unknown): number {
  low = 3;
  high = 4;
  mixValue(value);
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

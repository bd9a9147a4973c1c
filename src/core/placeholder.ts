import { crc32 } from "node:zlib";
import { LRUCache } from "lru-cache";
import { isJsonNumber } from "./json-number.js";
import { matchesIn } from "./matches.js";

/** A `credential` may take another value on replay. `data` matches only a value that has its check. */
export type PlaceholderKind = "credential" | "data";

/** The bytes before and after a secret that share its groups of base64, in hex. There are at most two of each. */
export type Margins = readonly [before: string, after: string];

/** What a cassette holds where a value was redacted, such as `[REDACTED:data:3fa]`. */
export interface Placeholder {
  /** As it is written. Within one cassette, the same text is the same value. */
  readonly text: string;
  /** `unknown` is format 1's `[REDACTED]`, which has no check and matches any value. */
  readonly kind: PlaceholderKind | "unknown";
  /** Whether the value had white space in it. */
  readonly hasSpace: boolean;
  /** Whether the value was a credential that reads as a JSON number. So is its stand-in. */
  readonly isNumber: boolean;
  /** Set if it stands inside base64. */
  readonly margins: Margins | undefined;
  /** The first few hex digits of the value's CRC-32. */
  readonly check: string;
  /** Where it starts in the text that it was found in. */
  readonly index: number;
}

/** A number's stand-in is these digits, and then a 1 and its check, turned from hex into decimal. */
export const NUMBER_STAND_IN_PREFIX = "990099007";
const NUMBER_STAND_IN = new RegExp(String.raw`(?<![\d.])${NUMBER_STAND_IN_PREFIX}(\d{3,6})(?!\d)`);
/** With more, a double would round the stand-in. */
const NUMBER_CHECK_LENGTH = 4;
const OPENING = "[REDACTED";
const PLACEHOLDER =
  /\[REDACTED(?::(credential|data)(?:(-text)|-number)?(?:-b64\.([0-9a-f]{0,4})\.([0-9a-f]{0,4}))?:([0-9a-f]{2,8})|( TEXT))?\]/g;
const STAND_IN_PREFIX = "tokentape-stand-in-";
const STAND_IN = /tokentape-stand-in-|(?:\[|%5B)REDACTED/i;
/** `STAND_IN_PREFIX`, at each of its three alignments. */
const STAND_IN_IN_BASE64 = /dG9rZW50YXBlLXN0YW5kLWlu|Rva2VudGFwZS1zdGFuZC1pbi|0b2tlbnRhcGUtc3RhbmQtaW4t/;

export function placeholdersIn(text: string): Placeholder[] {
  if (!text.includes(OPENING)) return [];
  return matchesIn(text, PLACEHOLDER).map((found) => ({
    text: found[0],
    kind: (found[1] ?? "unknown") as Placeholder["kind"],
    hasSpace: (found[2] ?? found[6]) !== undefined,
    isNumber: found[0].includes("-number:"),
    margins: found[3] === undefined ? undefined : [found[3], found[4] as string],
    check: found[5] ?? "",
    index: found.index,
  }));
}

export function holdsPlaceholder(text: string): boolean {
  return text.search(PLACEHOLDER) !== -1;
}

/** What a client gets for a secret that only the response held. It is safe in a URL, a header and JSON. */
export function standInFor({ text, kind, check, isNumber, margins }: Placeholder): string {
  if (isNumber)
    return NUMBER_STAND_IN_PREFIX + Number.parseInt(`1${check.slice(0, NUMBER_CHECK_LENGTH)}`, 16);
  if (kind === "unknown") return text;
  return margins ? inBase64(STAND_IN_PREFIX + check, margins) : STAND_IN_PREFIX + check;
}

/** Dashes fill the last group, so that the base64 after it decodes as before. */
function inBase64(standIn: string, margins: Margins): string {
  const [before, after] = margins.map((hex) => Buffer.from(hex, "hex")) as [Buffer, Buffer];
  const filler = "-".repeat(2 - ((before.length + standIn.length + after.length + 2) % 3));
  return Buffer.concat([before, Buffer.from(standIn + filler), after]).toString("base64");
}

/** Whether a text holds something that a replay gave out in place of a secret. */
export function holdsStandIn(text: string): boolean {
  return (
    STAND_IN.test(text) ||
    STAND_IN_IN_BASE64.test(text) ||
    (text.includes(NUMBER_STAND_IN_PREFIX) && NUMBER_STAND_IN.test(text))
  );
}

/** All the digits that a value's check can have. A stand-in has the check of the value that it stands for. */
export function checkOf(value: string): string {
  if (STAND_IN_IN_BASE64.test(value))
    return Buffer.from(value, "base64").toString("latin1").split(STAND_IN_PREFIX)[1] ?? crcOf(value);
  return value.startsWith(STAND_IN_PREFIX)
    ? value.slice(STAND_IN_PREFIX.length)
    : (checkInNumber(value) ?? crcOf(value));
}

/** The placeholder that a number is the stand-in for, if it is one. */
export function numberPlaceholderFor(digits: string): string | undefined {
  const check = checkInNumber(digits);
  return check && `${OPENING}:credential-number:${check}]`;
}

function checkInNumber(digits: string): string | undefined {
  const found = digits.startsWith(NUMBER_STAND_IN_PREFIX) ? NUMBER_STAND_IN.exec(digits) : null;
  return found?.[0] === digits ? Number(found[1]).toString(16).slice(1) : undefined;
}

function crcOf(value: string): string {
  return crc32(value).toString(16).padStart(8, "0");
}

/** A shorter value gets fewer digits, so that many guesses at it fit equally well. */
function checkLength(kind: PlaceholderKind, { length }: string): number {
  if (length < (kind === "credential" ? 20 : 6)) return 2;
  return Math.min(6, Math.max(3, Math.ceil(length / 5)));
}

/** Writes placeholders. A value whose check an earlier one has too gets as many more digits as tell them apart. */
export class PlaceholderWriter {
  /** For each check that a value has or could be lengthened to, the whole CRC of the first such value. */
  private holders: LRUCache<string, string> | undefined;

  write(kind: PlaceholderKind, value: string, margins?: Margins): string {
    this.holders ??= new LRUCache({ maxSize: 200_000, sizeCalculation: () => 1 });
    const whole = crcOf(value);
    let check = whole;
    for (let digits = whole.length - 1; digits >= checkLength(kind, value); digits--) {
      const shorter = whole.slice(0, digits);
      if ((this.holders.get(shorter) ?? whole) !== whole) break;
      this.holders.set(shorter, whole);
      check = shorter;
    }
    const form = /\s/.test(value)
      ? "-text"
      : kind === "credential" && !margins && isJsonNumber(value)
        ? "-number"
        : "";
    return `${OPENING}:${kind}${form}${margins ? `-b64.${margins.join(".")}` : ""}:${check}]`;
  }
}

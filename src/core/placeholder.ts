import { crc32 } from "node:zlib";
import { type Escaping, type Margins, type Spelled, spell, unspell } from "../support/escaping.js";
import { isJsonNumber } from "../support/json-number.js";
import { matchesIn } from "../support/matches.js";
import { valueCheck } from "../support/value-check.js";

export type { Margins };

/** A `credential` may take another value on replay. `data` matches only a value that has its check. */
export type PlaceholderKind = "credential" | "data";

/** What a cassette holds where a value was redacted, such as `[REDACTED:data:9:5be1.3fa90c17d24e6]`. */
export interface Placeholder extends Spelled {
  /** As it is written. Within one cassette, the same text is the same value. */
  readonly text: string;
  /** `unknown` is format 1's `[REDACTED]`, which has no check and matches any value. */
  readonly kind: PlaceholderKind | "unknown";
  /** Whether the value had white space in it. */
  readonly hasSpace: boolean;
  /** Whether the value reads as a JSON number. So does its stand-in. */
  readonly isNumber: boolean;
  /** The length of the text that it replaced. Formats 1 and 2 do not give it. */
  readonly length: number | undefined;
  /** Set if the check is the slow one. */
  readonly salt: string | undefined;
  /** A hash of the value, however that is spelled. In format 2, the first few hex digits of the text's CRC-32. */
  readonly check: string;
  /** Where it starts in the text that it was found in. */
  readonly index: number;
}

/** A number's stand-in is these digits, and then up to six that are made from its check. A double holds 15. */
export const NUMBER_STAND_IN_PREFIX = "990099007";
const NUMBER_STAND_IN = new RegExp(String.raw`(?<![\d.])${NUMBER_STAND_IN_PREFIX}(\d{3,6})(?!\d)`);
/** Format 2's numbers are all below this. */
const FIRST_NUMBER = 200_000;
const OPENING = "[REDACTED";
const PLACEHOLDER = new RegExp(
  String.raw`\[REDACTED(?::(?<kind>credential|data)(?<form>-text|-number)?(?:-(?<spelling>json2?|url|form))?` +
    String.raw`(?:-b64\.(?<before>[0-9a-f]{0,4})\.(?<after>[0-9a-f]{0,4}))?` +
    String.raw`:(?:(?<length>\d{1,9}):(?:(?<salt>[0-9a-f]{4,16})\.)?)?(?<check>[0-9a-f]{2,13})|(?<words> TEXT))?\]`,
  "g",
);
const STAND_IN_PREFIX = "tokentape-stand-in-";
const STAND_IN = /tokentape-stand-in-|(?:\[|%5B)REDACTED/i;
/** `STAND_IN_PREFIX`, at each of its three alignments. */
const STAND_IN_IN_BASE64 = /dG9rZW50YXBlLXN0YW5kLWlu|Rva2VudGFwZS1zdGFuZC1pbi|0b2tlbnRhcGUtc3RhbmQtaW4t/;
/** Another credential is one token, or one PEM block. Anything more could swallow a part of the prompt. */
const CREDENTIAL = /^(?:[\w.~+/=:%@!#$*^-]*|-----BEGIN [A-Z ]+-----[\w\s+/=\\:,-]+-----END [A-Z ]+-----\s?)$/;
/** A word of the prompt, unlike the words that people give as a key where none is needed. */
const ORDINARY_WORD =
  /^(?!(?:\w*(?:key|token|secret)|test(?:ing)?|fake|dummy|mock|none|empty|unused|placeholder|tokentape|x+)$)[a-z]{1,15}[.!:]?$/i;

export function placeholdersIn(text: string): Placeholder[] {
  if (!text.includes(OPENING)) return [];
  return matchesIn(text, PLACEHOLDER).map(({ 0: found, groups = {}, index }) => ({
    text: found,
    kind: (groups.kind ?? "unknown") as Placeholder["kind"],
    hasSpace: groups.form === "-text" || groups.words !== undefined,
    isNumber: groups.form === "-number",
    spelling: groups.spelling as Escaping | undefined,
    margins: groups.before === undefined ? undefined : [groups.before, groups.after as string],
    length: groups.length === undefined ? undefined : Number(groups.length),
    salt: groups.salt,
    check: groups.check ?? "",
    index,
  }));
}

export function holdsPlaceholder(text: string): boolean {
  return text.search(PLACEHOLDER) !== -1;
}

/** What stands for `text`. Give a salt if its value could be guessed. */
export function placeholderFor(
  kind: PlaceholderKind,
  text: string,
  spelled: Spelled = {},
  salt?: string,
): string {
  const { spelling, margins } = spelled;
  const form = /\s/.test(text) ? "-text" : !margins && isJsonNumber(text) ? "-number" : "";
  const way = (spelling ? `-${spelling}` : "") + (margins ? `-b64.${margins.join(".")}` : "");
  const check = valueCheck(unspell(text, spelled) ?? text, salt);
  return `${OPENING}:${kind}${form}${way}:${text.length}:${salt ? `${salt}.` : ""}${check}]`;
}

/** Whether a text is the very value that was recorded, or the stand-in that a replay gave out for it. */
export function isValueOf(placeholder: Placeholder, text: string): boolean {
  const { length, salt, check } = placeholder;
  if (length === undefined) return check !== "" && checkOf(text).startsWith(check);
  const standIn = standInFor(placeholder);
  // A JWT's stand-in keeps its claims.
  if (text === standIn || (text.endsWith(`.${standIn}`) && /^eyJ[\w-]+\.[\w-]+\.[\w-]+$/.test(text)))
    return true;
  const value = text.length === length ? unspell(text, placeholder) : undefined;
  return value !== undefined && valueCheck(value, salt) === check;
}

/** Whether another credential may stand in a placeholder's place. `isWhole` is set if it fills a field. */
export function mayReplace({ kind, length }: Placeholder, text: string, isWhole: boolean): boolean {
  if (kind !== "credential") return false;
  if (isWhole && /^[!-~]+$/.test(text)) return true;
  return CREDENTIAL.test(text) && (length === undefined || !ORDINARY_WORD.test(text));
}

/** What a replayed answer has in a placeholder's place. `bound` has the client's text for each that a request bound. */
export function valueFor(placeholder: Placeholder, bound: ReadonlyMap<string, string>): string {
  const { text, check, length, margins } = placeholder;
  const own = bound.get(text);
  if (own !== undefined) return own;
  for (const [recorded, sent] of length === undefined ? [] : bound) {
    const [other] = recorded.endsWith(`${check}]`) ? placeholdersIn(recorded) : [];
    const value = other && unspell(sent, other);
    const respelled = value === undefined ? undefined : spell(value, placeholder);
    // Base64 of another length would shift all that follows it.
    if (respelled !== undefined && (!margins || respelled.length === length)) return respelled;
  }
  return standInFor(placeholder);
}

/** What a client gets for a secret that only the response held. It is safe in a URL, a header and JSON. */
export function standInFor({ text, kind, check, length, isNumber, margins }: Placeholder): string {
  if (isNumber && length === undefined)
    return NUMBER_STAND_IN_PREFIX + Number.parseInt(`1${check.slice(0, 4)}`, 16);
  if (isNumber)
    return NUMBER_STAND_IN_PREFIX + (FIRST_NUMBER + (Number.parseInt(check, 16) % (1e6 - FIRST_NUMBER)));
  if (kind === "unknown") return text;
  const standIn = STAND_IN_PREFIX + check;
  if (!margins) return standIn;
  // Dashes fill the last group, so that the base64 after it decodes as before.
  const filler = "-".repeat(2 - ((margins.join("").length / 2 + standIn.length + 2) % 3));
  return spell(standIn + filler, { margins });
}

/** Whether a text holds something that a replay gave out in place of a secret. */
export function holdsStandIn(text: string): boolean {
  return (
    STAND_IN.test(text) ||
    STAND_IN_IN_BASE64.test(text) ||
    (text.includes(NUMBER_STAND_IN_PREFIX) && NUMBER_STAND_IN.test(text))
  );
}

/** All the digits that a value's check can have in format 2. A stand-in has the check of the value that it stands for. */
export function checkOf(value: string): string {
  if (STAND_IN_IN_BASE64.test(value))
    return Buffer.from(value, "base64").toString("latin1").split(STAND_IN_PREFIX)[1] ?? crcOf(value);
  return value.startsWith(STAND_IN_PREFIX)
    ? value.slice(STAND_IN_PREFIX.length)
    : (checkInNumber(value) ?? crcOf(value));
}

/** The placeholder that a number is the stand-in for. Format 2 stored those in a WebSocket client's messages. */
export function numberPlaceholderFor(digits: string): string | undefined {
  const check = checkInNumber(digits);
  return check && `${OPENING}:credential-number:${check}]`;
}

function checkInNumber(digits: string): string | undefined {
  const found = digits.startsWith(NUMBER_STAND_IN_PREFIX) ? NUMBER_STAND_IN.exec(digits) : null;
  const number = found?.[0] === digits ? Number(found[1]) : FIRST_NUMBER;
  return number < FIRST_NUMBER ? number.toString(16).slice(1) : undefined;
}

function crcOf(value: string): string {
  return crc32(value).toString(16).padStart(8, "0");
}

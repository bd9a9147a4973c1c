import { tryParse } from "../core/json.js";
import { isJsonNumber } from "../core/json-number.js";
import type { Finding } from "./kinds.js";
import { isVariableName, type Label, labelOf, NAME_ENDING, plainName, SCHEME } from "./names.js";
import { hasDigitAndLetter, isRandom, isWords } from "./values.js";

/** What stands between the two in a list of { name, value }, in JSON or in YAML. */
const VALUE_FIELD = String.raw`(?:,|\r?\n|\\{1,4}n)(?:\s|\\{1,4}n){0,40}(?:\\{0,7}["'])?value(?:\\{0,7}["'])?`;
/** The end of a name, perhaps its closing quote and its type, a sign, and perhaps the value's opening quote. */
const ASSIGNMENT = new RegExp(
  String.raw`(${NAME_ENDING})(\\{0,7}["']\]?|\]|%5D|\*\*|\x60)?(?:${VALUE_FIELD})?(?:: ?\w{1,20}(?= = ))?([ \t]{0,40}(?:=>|:=|[:=](?![:=])|>| is )\*{0,2}[ \t]{0,40})(\\{0,7}["'\x60])?`,
  "gi",
);
/** In JSON that is held in a string, a name may follow an escape. */
const NAME = /(\\u0026|&amp;|[?&])?(?:\\[nrt])?([\w%[-]+)$/;
const BARE_VALUE = /^(?:(?:bearer|basic|token) )?[^\s"'`\\<>]+/i;
const NEXT_PAIR = /&amp;|[&;,][A-Za-z][\w.-]*(?:=|$)/;
/** A call, an index, a property, or a type such as `Uint8Array`. */
const CODE =
  /^[*&!@]?[\w$.]*[([{]|^[A-Za-z_$][\w$]*(?:\??\.[A-Za-z_$][\w$]*)+!?$|^[A-Za-z]+\d{1,3}[A-Z][a-z]+$/;
/** A line of a properties file, or a form, starts with its name and ends with its value. Code would be indented. */
const LINE_START = /(?:^|[\n"]|\\n)[\w.%[-]+$/;
const LINE_END = /^(?:$|[\r\n"&\\])/;
const LONGEST_NAME = 80;
const LONGEST_VALUE = 8192;

/** The secret in `value`, which stands at `start` under a name with this label. */
export function labelled(label: Label, value: string, start = 0): Finding[] {
  const scheme = label.kind === "password" ? 0 : (SCHEME.exec(value)?.[0].length ?? 0);
  return label.fits(value.slice(scheme))
    ? [{ start: start + scheme, end: start + value.length, kind: label.kind }]
    : [];
}

/** What `rest` holds before the quote that closes `opening`, at any depth of escaping. */
function quotedValue(rest: string, opening: string): string | undefined {
  const depth = opening.length - 1;
  for (const { 0: found, index } of rest.matchAll(/\\*(?:["'`\n]|$)|\\+/g)) {
    if (found.endsWith("\n")) return undefined;
    const isClosing = found.at(-1) === opening.at(-1) && (found.length - 1) % (2 * depth + 2) === depth;
    if (isClosing) return rest.slice(0, index + found.length - opening.length);
  }
  // A stream that stops early can stop inside a secret.
  return isRandom(rest) ? rest : undefined;
}

function bareValue(rest: string, label: Label, isParameter: boolean): string {
  if (label.kind === "cookie") return /^[^\r\n"'\\]*/.exec(rest)?.[0].trimEnd() ?? "";
  const [value = ""] = (BARE_VALUE.exec(rest)?.[0] ?? "").split(isParameter ? /[&#)]/ : NEXT_PAIR, 1);
  // Punctuation after it belongs to the sentence or the code around it.
  return /^[<[{$]/.test(value) ? value : value.replace(/[.,;:)\]}]{1,8}$/, "");
}

/** Whether what stands after a name is a value, and not an expression or the rest of a sentence. */
function isLiteral(value: string, sign: string, endsLine: boolean): boolean {
  // As in "the password is SHA256-hashed".
  if (sign.includes("is") && /^\w+-[a-z]{3,}$/.test(value)) return false;
  // In YAML or a header. In code, a type or a variable would have a capital, or a comma after it.
  if (sign === ": " && endsLine && /^[a-z-]{8,}$/.test(value)) return true;
  if (CODE.test(value)) return isRandom(value) && !/[([{]/.test(value);
  return hasDigitAndLetter(value) || isRandom(value) || (sign === "=" ? /[^\w.]/ : /=/).test(value);
}

function findingAt(text: string, match: RegExpExecArray): { found?: Finding | undefined; length: number } {
  const [whole, ending = "", nameQuote, sign = "", opening] = match;
  const nameEnd = match.index + ending.length;
  const before = text.slice(Math.max(0, nameEnd - LONGEST_NAME), nameEnd);
  const [, joiner, name = ""] = NAME.exec(before) ?? [];
  const isParameter = joiner !== undefined && sign === "=";
  const label = labelOf(name, isParameter);
  if (!label) return { length: 0 };

  const start = match.index + whole.length;
  const rest = text.slice(start, start + LONGEST_VALUE);
  const value = (opening ? quotedValue(rest, opening) : bareValue(rest, label, isParameter)) ?? "";
  const { length } = value;
  const endsLine = LINE_END.test(rest.slice(length, length + 1));
  const isWholeLine = endsLine && LINE_START.test(before);
  const isSetting =
    isParameter || (sign === "=" && (isVariableName(name) || (isWholeLine && !CODE.test(value))));
  const isNumber = /^\d{6,}$/.test(value) || (nameQuote !== undefined && isJsonNumber(value));
  // The quote may close the string that holds the name, as in `"password: " + password + "."`.
  const isValue = opening
    ? !/^[\s+,;.)]/.test(value) || isRandom(value)
    : isSetting || isLiteral(value, sign, endsLine) || isNumber;
  const isPhrase = label.kind === "password" && /\s/.test(value) && !nameQuote && !isSetting;
  // As in `ACCESS_TOKEN = "accessToken"` and `private_key: "RSAPrivateKey"`.
  const isOwnName =
    /^[\w-]*$/.test(value) &&
    (plainName(name).endsWith(plainName(value)) ||
      (isWords(value) && plainName(value).endsWith(plainName(name))));
  const [found] = isValue && !isPhrase && !isOwnName ? labelled(label, value, start) : [];
  const decoded = found && value.includes("\\") ? tryParse(`"${value}"`) : undefined;
  return { found: found && typeof decoded === "string" ? { ...found, decoded } : found, length };
}

/**
 * Secrets that a name gives away, in any text: `DB_PASSWORD=…`, `"api_key": "…"`, `?sig=…`, `Authorization: …`.
 * Agents read and write code, where the same names are given variables and calls, so a bare value needs more proof.
 */
export function findAssignments(text: string): Finding[] {
  const findings: Finding[] = [];
  ASSIGNMENT.lastIndex = 0;
  for (let match = ASSIGNMENT.exec(text); match; match = ASSIGNMENT.exec(text)) {
    const { found, length } = findingAt(text, match);
    if (found) findings.push(found);
    // Passing over a long value keeps the search linear.
    if (found || length > 200) ASSIGNMENT.lastIndex += length;
  }
  return findings;
}

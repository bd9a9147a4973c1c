import { type Escaping, unspell } from "../support/escaping.js";
import type { FoundSecret } from "./kinds.js";
import { isVariableName, type Label, labelOf, NAME_PART, SCHEME } from "./names.js";
import { hasDigitAndLetter, isRandom } from "./values.js";

/** A quote, at any depth of JSON's escaping. */
const QUOTE = String.raw`\\{0,7}["'\x60]`;
const BREAK = String.raw`(?:\r?\n|\\{1,4}[rn])`;
/** What stands between the two in a list of { name, value }, in JSON, YAML or XML. */
const VALUE_FIELD = String.raw`(?:,|${BREAK}| )(?:\s|${BREAK}){0,40}(?:${QUOTE})?value(?:${QUOTE})?`;
/** A type, or a few words more: `password: str = …`, `the password for root is …`. */
const ASIDE = String.raw`: ?\w{1,20}(?= = )| provided| \([\w -]{1,30}\)(?=:)| (?:for|of|to)(?: [\w.@-]{1,30}){1,3}?(?=:| is | was )`;
/** A value may stand alone on the line after its name, unless that line is a name too. */
const NEXT_LINE = String.raw`(?: [>|]-?)?${BREAK}{1,2}(?=\w{16}|[ \t]{1,40}[^\s:\\]{4,200}(?:$|${BREAK}|\\*"))`;
const SIGN = String.raw`[=-]>|(?:[:?+]|\|\||\?\?)=|:-|={1,3}|:(?!:)(?:${NEXT_LINE})?|\uff1a|>|\|\|?|\?\?|,|\((?=${QUOTE})|(?:(?<= )-|'s|\b(?:is(?: now| set to|:)?|was|or|to))(?= )`;
/** The rest of a name, what closes it, a sign or only a space, and perhaps the value's opening quote. */
const ASSIGNMENT = new RegExp(
  String.raw`((?:${NAME_PART})[\w-]{0,40}(?![\w-]))(${QUOTE}[\])]?|\]|%5D|\*\*)?(?:${VALUE_FIELD}|${ASIDE})?([ \t]{0,40}(?:${SIGN})\*{0,2}[ \t]{0,40}|[ \t]{1,40})(?:[NEbru](?=${QUOTE})|base64:)?(${QUOTE})?`,
  "gi",
);
/** In JSON that is held in a string, a name may follow an escape. In prose it may be two words. */
const NAME =
  /(\\u0026|&amp;|[?&])?(?:\\[nrt])?((?:\b(?:api|access|secret|private|license|auth|bearer) )?[\w%[-]+)$/i;
const BARE_VALUE = /^(?:(?:bearer|basic|token) )?[^\s"'`\\<>]+/i;
const NEXT_PAIR = /&amp;|[&;,][A-Za-z][\w.-]*(?:=|$)/;
/** A call, an index, a property, or a variable that is itself named for a secret. */
const CODE =
  /^(?:[*&!@]?[\w$.?]*[([{](?![\w)]+[!#$%^&*]|\w+$)|[a-z_$][\w$]*(?:\??\.[A-Za-z_$][A-Za-z_$]*)+!?$|(?:self|this|process|os|env|config|settings)\.|[A-Za-z]+\d{1,3}Array$|[a-z]+(?:_|(?=[A-Z]))[A-Za-z_]*(?:[Pp]assword|[Tt]oken|[Kk]ey|[Ss]ecret)$)/;
/** Where a value needs no quotes: a variable that is set, a command's option, a form. */
const SETTING = /(?:\b(?:ENV|ARG|setx?|setenv) [A-Z\d_]+|--[\w-]+)$/;
const CALL_ARGUMENT = new RegExp(String.raw`\(\s*${QUOTE}[\w.-]+$`);
const CLAUSE_END = /^(?:[.!]?(?:$|[\r\n"'&\\<])|\. | +[#|])/;
const LINE_START = /(?:^|[\n"]|\\n)[ \t-]*[\w.-]+$/;
const PASSPHRASE = /^[\w!@#]{2,30}(?: [a-z\d!]{2,30}){2,9}(?=$|[\r\n]|\\*"|\\+[rn])/;
const NETRC = /\blogin \S+?(?:\s|\\+n)+password$/;
const LONGEST_NAME = 80;
const LONGEST_VALUE = 8192;

/** The secret in `text`, which stands at `start` under a name with this label. */
export function labelled(
  label: Label,
  text: string,
  start = 0,
  spelling?: Escaping,
): FoundSecret | undefined {
  const scheme = label.kind === "password" ? 0 : (SCHEME.exec(text)?.[0].length ?? 0);
  const value = unspell(text.slice(scheme), { spelling }) as string;
  if (!label.mayHold(value)) return undefined;
  const place = { start: start + scheme, end: start + text.length };
  return { ...place, value, spelling, kind: label.kind, origin: "client", isDoubtful: !label.holds(value) };
}

/** What `rest` holds before the quote that closes `opening`, at any depth of escaping. */
function quotedValue(rest: string, opening: string): string {
  const depth = opening.length - 1;
  for (const { 0: found, index } of rest.matchAll(/\\*(?:["'`\n]|$)|\\+/g)) {
    if (found.endsWith("\n")) return "";
    const isClosing = found.at(-1) === opening.at(-1) && (found.length - 1) % (2 * depth + 2) === depth;
    if (isClosing) return rest.slice(0, index + found.length - opening.length);
  }
  // A stream that stops early can stop inside a secret.
  return isRandom(rest) ? rest : "";
}

/** `isLine` is set if the name opens its line, as in a file of settings, where a passphrase needs no quotes. */
function bareValue(rest: string, label: Label, isParameter: boolean, isLine: boolean): string {
  const [phrase] = isLine && label.kind === "password" ? (PASSPHRASE.exec(rest) ?? []) : [];
  if (phrase && label.mayHold(phrase)) return phrase;
  if (label.kind === "cookie") return /^[^\r\n"'\\]*/.exec(rest)?.[0].trimEnd() ?? "";
  const [value = ""] = (BARE_VALUE.exec(rest)?.[0] ?? "").split(isParameter ? /[&#)]/ : NEXT_PAIR, 1);
  // Punctuation after it belongs to the sentence or the code around it.
  return /^[<[{$]|\(\w*\)$/.test(value) ? value : value.replace(/[.,;:)\]}]{1,8}$/, "");
}

function spellingOf(value: string, opening: string | undefined, isForm: boolean): Escaping | undefined {
  if (opening && value.includes("\\")) return opening.length > 1 ? "json2" : "json";
  return isForm && /%[\dA-F]{2}/i.test(value) ? (value.includes("+") ? "form" : "url") : undefined;
}

function findingAt(
  text: string,
  match: RegExpExecArray,
): { found?: FoundSecret | undefined; length: number } {
  const [whole, ending = "", closing, spacedSign = "", opening] = match;
  const sign = spacedSign.replaceAll("*", "").trim();
  const nameEnd = match.index + ending.length;
  const before = text.slice(Math.max(0, nameEnd - LONGEST_NAME), nameEnd);
  const [, joiner, name = ""] = NAME.exec(before) ?? [];
  const isParameter = joiner !== undefined && spacedSign === "=";
  const label = labelOf(name, isParameter);
  // Only in a call is the next argument a value for the name: getenv("API_KEY", "…").
  if (!label || (sign === "," && !(opening && CALL_ARGUMENT.test(before)))) return { length: 0 };

  const start = match.index + whole.length;
  const rest = text.slice(start, start + LONGEST_VALUE);
  const value = opening
    ? quotedValue(rest, opening)
    : bareValue(rest, label, isParameter, /^[:=]$/.test(sign) && LINE_START.test(before));
  const { length } = value;
  const isSetting =
    isParameter || (spacedSign === "=" && isVariableName(name)) || (!sign && SETTING.test(before));
  const isAssigned = /^(?:[:=>|(\uff1a]|->|\?+=|is|was|'s)/.test(sign);
  const isTelling =
    hasDigitAndLetter(value) ||
    isRandom(value) ||
    /^\d{4,}$/.test(value) ||
    (isAssigned && /\w[^\w.-]/.test(value));
  const isValue = opening
    ? // The quote may close the string that holds the name, as in `"password: " + password + "."`.
      !/^[\s+,;.):\]}]/.test(value) || isRandom(value)
    : isSetting
      ? !value.startsWith("-")
      : (!CODE.test(value) || (isRandom(value) && !/[([{]/.test(value))) &&
        (isTelling || (isAssigned && CLAUSE_END.test(rest.slice(length, length + 9))));
  // As in `ACCESS_TOKEN = "accessToken"`.
  const plain = (words: string): string => words.toLowerCase().replace(/[\s_-]/g, "");
  if (!isValue || plain(name).endsWith(plain(value))) return { length };
  const found = labelled(
    label,
    value,
    start,
    spellingOf(value, opening, spacedSign === "=" && !opening && (isParameter || !isSetting)),
  );
  // Without quotes, a plain word is believed only in a line of settings.
  const isLine =
    /^[:=]$/.test(sign) && LINE_START.test(before) && /^(?:$|[\r\n&"]|\\+[rn"]| +#)/.test(rest.slice(length));
  const isEvident = isTelling && !sign.startsWith("==") && !/^[A-Z\d]+-[a-z]+$/.test(value);
  const isSure =
    isSetting ||
    (isAssigned && (opening ? closing !== undefined || !/\s/.test(value) : isLine || isEvident)) ||
    (sign === "" && NETRC.test(before));
  return { found: found && !isSure && !isRandom(value) ? { ...found, isDoubtful: true } : found, length };
}

/** Each has a placeholder of its own, so that it can go back into an answer that names only it. */
function valuesOfCookies(line: FoundSecret, text: string): FoundSecret[] {
  return Array.from(text.slice(line.start, line.end).matchAll(/(?<==)[^\s;]{6,}/g), ({ 0: value, index }) => {
    const start = line.start + index;
    return { start, end: start + value.length, value, kind: "cookie", origin: "client" };
  });
}

/** Secrets that a name gives away, in any text: `DB_PASSWORD=…`, `"api_key": "…"`, `WITH PASSWORD '…'`. */
export function findAssignments(text: string): FoundSecret[] {
  const findings: FoundSecret[] = [];
  ASSIGNMENT.lastIndex = 0;
  for (let match = ASSIGNMENT.exec(text); match; match = ASSIGNMENT.exec(text)) {
    const { found, length } = findingAt(text, match);
    if (found) findings.push(...(found.kind === "cookie" ? valuesOfCookies(found, text) : [found]));
    // Passing over a long value keeps the search linear.
    if (found || length > 200) ASSIGNMENT.lastIndex += length;
  }
  return findings;
}

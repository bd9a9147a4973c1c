import { holdsPlaceholder } from "../core/placeholder.js";
import type { Path } from "./ignore.js";
import { READY_MADE_MASKS } from "./matcher.js";
import { UNMASKED_FIELDS } from "./template.js";

export interface RawDifference {
  readonly path: Path;
  readonly recorded: unknown;
  readonly sent: unknown;
}

/** What to add to `match`, as a config file has it. */
export interface Suggestion {
  readonly ignore: string[];
  readonly mask: string[];
}

/** A text that needs more masks than this is another text. */
const MOST_MASKS = 3;
const LONGEST_WORD = 64;
/** Trying a mask on more than this would hold other requests up. */
const LONGEST_TEXTS = 100_000;
const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** A mask for one word that differs, held in place by what comes just before it. */
function maskFor(before: string, one: string, other: string): string {
  const lead = literal(/[^\s]{0,24} ?$/.exec(before)?.[0] ?? "");
  const stem = /^\D+/.exec(one)?.[0] ?? "";
  const isNumber = (word: string): boolean => word.startsWith(stem) && /^\d+$/.test(word.slice(stem.length));
  if (isNumber(one) && isNumber(other)) return `${lead}${literal(stem)}\\d+`;
  const isId = (word: string): boolean => /^\w{6,}$/.test(word) && /\d/.test(word);
  return isId(one) && isId(other) && lead ? `${lead}\\w+` : `${lead}(?:${literal(one)}|${literal(other)})`;
}

/** The masks that make two texts the same, if a few do. */
function masksFor(recorded: string, sent: string): string[] | undefined {
  const masks = new Set<string>();
  let texts = [recorded, sent];
  for (const [name, pattern] of READY_MADE_MASKS) {
    const [one, other] = texts.map((text) => String(text.match(pattern())));
    if (one !== other) masks.add(name);
    if (one !== other) texts = texts.map((text) => text.replace(pattern(), "\n"));
  }
  if (texts[0] === texts[1]) return [...masks];
  if (recorded.length + sent.length > LONGEST_TEXTS) return undefined;
  const [one = [], other = []] = texts.map((text) => text.split(/([\p{L}\p{N}_]+)/u));
  if (one.length !== other.length) return undefined;
  for (const [index, word] of one.entries()) {
    const sentWord = other[index] as string;
    if (word === sentWord) continue;
    if (index % 2 === 0 || Math.max(word.length, sentWord.length) > LONGEST_WORD) return undefined;
    const isSteady = one[index - 2] === other[index - 2];
    masks.add(maskFor(one.slice(Math.max(0, index - (isSteady ? 2 : 1)), index).join(""), word, sentWord));
    if (masks.size > MOST_MASKS) return undefined;
  }
  return [...masks];
}

/** Fields that differ in several items of a list are named once. */
function entriesFor(paths: readonly Path[]): string[] {
  const entryOf = (path: Path): string =>
    (path[0] === "body" && path.length > 1 && !/^(?:body|query|headers)$/.test(String(path[1]))
      ? path.slice(1)
      : path
    ).join(".");
  const general = paths.map((path) => entryOf(path.map((step) => (typeof step === "number" ? "*" : step))));
  const isRepeated = (entry: string): boolean => general.indexOf(entry) !== general.lastIndexOf(entry);
  return [
    ...new Set(general.map((entry, index) => (isRepeated(entry) ? entry : entryOf(paths[index] as Path)))),
  ];
}

/** Ways to pass over these differences, the narrowest first. The caller tries whether each works. */
export function suggestionsFor(
  differences: readonly RawDifference[],
  isProse: (path: Path) => boolean,
): Suggestion[] {
  const masks = new Set<string>();
  const ignored: Path[] = [];
  for (const { path, recorded, sent } of differences) {
    const isText =
      typeof recorded === "string" && typeof sent === "string" && !UNMASKED_FIELDS.has(path.at(-1));
    const isMaskable =
      isText && !holdsPlaceholder(recorded) && (isProse(path) || path.length === 1 || /\s/.test(recorded));
    const found = isMaskable ? masksFor(recorded, sent) : undefined;
    for (const mask of found ?? []) masks.add(mask);
    if (!found) ignored.push(path);
  }
  return [
    { ignore: entriesFor(ignored), mask: [...masks] },
    { ignore: entriesFor(differences.map(({ path }) => path)), mask: [] },
  ];
}

/** One line of YAML, which is also JavaScript. */
export function formatSuggestion(suggestion: Suggestion): string {
  const fields = Object.entries(suggestion).filter(([, entries]) => entries.length > 0);
  const list = (entries: string[]): string => entries.map((entry) => JSON.stringify(entry)).join(", ");
  return `match: { ${fields.map(([name, entries]) => `${name}: [${list(entries)}]`).join(", ")} }`;
}

import type { FieldDifference, FieldRole } from "./fields.js";
import { sharedEnds } from "./words.js";

/** What to add to `match`, as a config file has it. */
export interface Suggestion {
  readonly ignore: string[];
  readonly mask: string[];
}

/** A value that a program makes anew in every run. */
interface RunValue {
  readonly pattern: string;
  /** What must stand before it, where its shape alone proves nothing. */
  readonly label?: RegExp;
  isMade?(value: string): boolean;
}

const hex = (length: number): string => `[0-9a-fA-F]{${length}}`;
const UUID = [8, 4, 4, 4, 12].map(hex).join("-");

const RUN_VALUES: readonly RunValue[] = [
  { pattern: UUID },
  {
    pattern: String.raw`(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:\.\d+)?`,
    // A time that a person chose falls on a whole minute.
    isMade: (value) => !/:00(?:\.0+)?$/.test(value),
  },
  { pattern: "[0-9A-Za-z]{8,}", isMade: (value) => (value.match(/\d[a-z]|[a-z]\d/gi)?.length ?? 0) >= 3 },
  {
    pattern: String.raw`\d+(?:\.\d+)?`,
    label: /(?:\btook|elapsed|duration|latency|timestamp|\bpid|nonce)\w*\W*$/i,
  },
];

/** Fields whose name says that they differ from run to run. */
const RUN_FIELD =
  /^(?:id|seed|nonce|timestamp|(?:request|trace|span|session|run|idempotency)[_-]?(?:id|key))$/i;
/** A text that needs more masks than this is another text. */
const MOST_MASKS = 3;
/** Trying a mask on more than this would hold other requests up. */
const LONGEST_TEXTS = 100_000;
const LONGEST_VALUE = 64;
const ANCHOR = /\p{L}{2,20}[^\p{L}\p{N}\n]{1,4}$/u;

const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

function isRunValue(kind: RunValue, before: string, one: string, other: string): boolean {
  return (kind.label?.test(before) ?? true) && (!kind.isMade || kind.isMade(one) || kind.isMade(other));
}

/** The mask for a value that holds the first difference of two texts, and what is left of them after it. */
function maskAt(at: number, texts: readonly string[]): { mask: string; rests: string[] } | undefined {
  for (const kind of RUN_VALUES) {
    const value = new RegExp(kind.pattern, "y");
    for (let start = Math.max(0, at - LONGEST_VALUE); start <= at; start++) {
      const before = (texts[0] as string).slice(Math.max(0, start - LONGEST_VALUE), start);
      const anchor = ANCHOR.exec(before)?.[0];
      const [one, other] = texts.map((text) => Object.assign(value, { lastIndex: start }).exec(text)?.[0]);
      if (!anchor || !one || !other || one === other || !isRunValue(kind, before, one, other)) continue;
      const rests = [one, other].map(({ length }, side) => (texts[side] as string).slice(start + length));
      return { mask: `(?<=${literal(anchor)})${kind.pattern}`, rests };
    }
  }
  return undefined;
}

/** The masks that make two texts the same, if they differ only in ids and times. */
function masksFor(recorded: string, sent: string): string[] | undefined {
  if (recorded.length + sent.length > LONGEST_TEXTS) return undefined;
  const masks: string[] = [];
  for (let [one, other] = [recorded, sent]; one !== other; ) {
    const found = maskAt(sharedEnds(one, other).prefix, [one, other]);
    if (!found) return undefined;
    masks.push(found.mask);
    [one = "", other = ""] = found.rests;
  }
  return masks;
}

function isRunField({ path, recorded, sent }: FieldDifference): boolean {
  const name = String(path.at(-1));
  // Deeper down, an id says which thing is meant.
  if (RUN_FIELD.test(name)) return name !== "id" || path.length === 2;
  if (typeof recorded !== "string" || typeof sent !== "string" || path.length > 2) return false;
  return RUN_VALUES.slice(0, 2).some(
    (kind) =>
      [recorded, sent].every((value) => new RegExp(`^${kind.pattern}Z?$`).test(value)) &&
      isRunValue(kind, "", recorded.replace("Z", ""), sent.replace("Z", "")),
  );
}

/**
 * The setting that passes over these differences, if all are ids, times or the like. For anything else a setting
 * would give another question this answer. The caller tries whether it works.
 */
export function suggestionFor(
  differences: readonly FieldDifference[],
  roleOf: (difference: FieldDifference) => FieldRole,
): Suggestion | undefined {
  const ignore = new Set<string>();
  const mask = new Set<string>();
  for (const difference of differences) {
    const { path, recorded, sent } = difference;
    const role = roleOf(difference);
    if (role === "setting" && path[0] !== "headers" && isRunField(difference)) {
      ignore.add((path[0] === "body" ? path.slice(1) : path).join("."));
      continue;
    }
    const isProse = typeof recorded === "string" && typeof sent === "string" && /[\s"]/.test(sent);
    const masks = isProse ? masksFor(recorded, sent) : undefined;
    if (!masks) return undefined;
    for (const found of masks) mask.add(found);
  }
  const isUseful = ignore.size + mask.size > 0 && mask.size <= MOST_MASKS;
  return isUseful ? { ignore: [...ignore], mask: [...mask] } : undefined;
}

/** One line of YAML, which is also JavaScript. */
export function formatSuggestion(suggestion: Suggestion): string {
  const fields = Object.entries(suggestion).filter(([, entries]) => entries.length > 0);
  const list = (entries: string[]): string => entries.map((entry) => JSON.stringify(entry)).join(", ");
  return `match: { ${fields.map(([name, entries]) => `${name}: [${list(entries)}]`).join(", ")} }`;
}

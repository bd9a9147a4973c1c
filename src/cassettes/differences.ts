import { isObject, type JsonObject } from "../core/json.js";
import { MARK, TEXT_MARK } from "../redaction/secrets.js";

export type Path = readonly (string | number)[];
/** Return false to stop the walk. */
export type OnDifference = (path: Path, recorded: unknown, sent: unknown) => boolean;

const MARK_START = MARK.slice(0, -1);
const MARKS = /(\[REDACTED(?: TEXT)?\])/;

export function holdsMark(text: string): boolean {
  return text.includes(MARK_START);
}

/** A redacted place matches whatever stands there. A key's place takes no white space, or it could swallow a prompt. */
function fits(recorded: string, sent: string): boolean {
  if (!holdsMark(recorded)) return false;
  const [head = "", ...rest] = recorded.split(MARKS);
  // On long texts, comparing slices is many times faster than startsWith.
  if (sent.slice(0, head.length) !== head) return false;
  let position = head.length;
  for (let index = 0; index < rest.length; index += 2) {
    const literal = rest[index + 1] ?? "";
    const at = index + 2 === rest.length ? sent.length - literal.length : sent.indexOf(literal, position);
    if (at < position || sent.slice(at, at + literal.length) !== literal) return false;
    if (rest[index] !== TEXT_MARK && /\s/.test(sent.slice(position, at))) return false;
    position = at + literal.length;
  }
  return position === sent.length;
}

/** Binary content is held as base64, and a mark may be inside it. */
export function asLatin1(base64: string): string {
  return Buffer.from(base64, "base64").toString("latin1");
}

/** For each field of `recorded` whose name is redacted on one side only, its name in `sent`. */
function pairNames(recorded: JsonObject, sent: JsonObject): Map<string, string> {
  const pairs = new Map<string, string>();
  const spare = new Set(Object.keys(sent).filter((name) => !Object.hasOwn(recorded, name)));
  const isSentRedacted = [...spare].some(holdsMark);
  const stands = (marked: string, name: string): boolean => fits(marked.replace(/#\d+$/, ""), name);
  for (const name in recorded) {
    if (Object.hasOwn(sent, name) || !(isSentRedacted || holdsMark(name))) continue;
    let chosen: string | undefined;
    for (const other of spare) {
      if (!stands(name, other) && !stands(other, name)) continue;
      const isEqual = spare.size === 1 || walkDifferences(recorded[name], sent[other], () => false);
      if (isEqual || chosen === undefined) chosen = other;
      if (isEqual) break;
    }
    if (chosen === undefined) continue;
    pairs.set(name, chosen);
    spare.delete(chosen);
  }
  return pairs;
}

/** Reports each place where two JSON values differ. Returns false if it was stopped. */
export function walkDifferences(
  recorded: unknown,
  sent: unknown,
  report: OnDifference,
  path: (string | number)[] = [],
): boolean {
  if (recorded === sent) return true;
  const descend = (step: string | number, one: unknown, other: unknown): boolean => {
    path.push(step);
    const goesOn = walkDifferences(one, other, report, path);
    path.pop();
    return goesOn;
  };
  if (Array.isArray(recorded) && Array.isArray(sent)) {
    for (let index = 0; index < Math.max(recorded.length, sent.length); index++) {
      if (!descend(index, recorded[index], sent[index])) return false;
    }
    return true;
  }
  if (isObject(recorded) && isObject(sent)) {
    let pairs: Map<string, string> | undefined;
    for (const name in recorded) {
      if (Object.hasOwn(sent, name)) {
        if (!descend(name, recorded[name], sent[name])) return false;
        continue;
      }
      pairs ??= pairNames(recorded, sent);
      const other = pairs.get(name);
      // The path takes whichever of the two names is redacted.
      const step = other === undefined || holdsMark(name) ? name : other;
      if (!descend(step, recorded[name], other === undefined ? undefined : sent[other])) return false;
    }
    const paired = pairs && new Set(pairs.values());
    for (const name in sent) {
      if (Object.hasOwn(recorded, name) || paired?.has(name)) continue;
      if (!descend(name, undefined, sent[name])) return false;
    }
    return true;
  }
  if (typeof recorded === "string" && typeof sent === "string") {
    if (path.at(-1) === "base64" ? fits(asLatin1(recorded), asLatin1(sent)) : fits(recorded, sent))
      return true;
  }
  return report(path, recorded, sent);
}

/** How many characters two texts share at the start, and then at the end. */
export interface Ends {
  readonly prefix: number;
  readonly suffix: number;
}

export function sharedEnds(one: string, other: string): Ends {
  const most = Math.min(one.length, other.length);
  let prefix = 0;
  while (prefix < most && one.charCodeAt(prefix) === other.charCodeAt(prefix)) prefix++;
  let suffix = 0;
  while (
    suffix < most - prefix &&
    one.charCodeAt(one.length - 1 - suffix) === other.charCodeAt(other.length - 1 - suffix)
  ) {
    suffix++;
  }
  return { prefix, suffix };
}

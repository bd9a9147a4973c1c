import { isObject } from "../core/json.js";
import { MARK, TEXT_MARK } from "./redaction/secrets.js";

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
  if (!sent.startsWith(head)) return false;
  let position = head.length;
  for (let index = 0; index < rest.length; index += 2) {
    const literal = rest[index + 1] ?? "";
    const at = index + 2 === rest.length ? sent.length - literal.length : sent.indexOf(literal, position);
    if (at < position || !sent.startsWith(literal, at)) return false;
    if (rest[index] !== TEXT_MARK && /\s/.test(sent.slice(position, at))) return false;
    position = at + literal.length;
  }
  return position === sent.length;
}

/** Binary content is held as base64, and a mark may be inside it. */
export function asLatin1(base64: string): string {
  return Buffer.from(base64, "base64").toString("latin1");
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
    for (const name in recorded) {
      if (!descend(name, recorded[name], Object.hasOwn(sent, name) ? sent[name] : undefined)) return false;
    }
    for (const name in sent) {
      if (!Object.hasOwn(recorded, name) && !descend(name, undefined, sent[name])) return false;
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

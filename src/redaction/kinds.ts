import { matchesIn } from "../core/matches.js";
import type { Margins } from "../core/placeholder.js";

export type Kind =
  | "API key"
  | "token"
  | "password"
  | "private key"
  | "cookie"
  | "URL signature"
  | "account id"
  /** Such as `acme`. It is a secret only in an error, where the provider names the account by it. */
  | "account name"
  | "pattern hit"
  | "slow pattern's text";

/** Where a secret stands in a text. */
export interface Finding {
  readonly start: number;
  readonly end: number;
  readonly kind: Kind;
  /** The secret, where the text holds it in an encoding. */
  readonly decoded?: string;
  readonly margins?: Margins | undefined;
}

/** A client may send another value in a credential's place, and get the same answer. */
export function isCredential(kind: Kind): boolean {
  return !/account|pattern/.test(kind);
}

/** Each match of a global pattern. If it has the flag `d`, its first group is the secret. */
export function findingsOf(text: string, pattern: RegExp, kind: Kind): Finding[] {
  return matchesIn(text, pattern).map(({ 0: found, index, indices }) => {
    const [start, end] = indices?.[1] ?? [index, index + found.length];
    return { start, end, kind };
  });
}

/** In order, with those that overlap joined under the kind of the longer, or else of the earlier in the list. */
export function merged(findings: readonly Finding[]): Finding[] {
  const result: Finding[] = [];
  for (const next of findings.toSorted((one, other) => one.start - other.start)) {
    const last = result.at(-1);
    if (!last || next.start >= last.end) result.push(next);
    else if (next.end > last.end) {
      const longer = next.end - next.start > last.end - last.start ? next : last;
      const margins = last.margins && next.margins && ([last.margins[0], next.margins[1]] as const);
      result[result.length - 1] = { ...longer, start: last.start, end: next.end, margins };
    }
  }
  return result;
}

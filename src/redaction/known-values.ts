import { lazy } from "../core/lazy.js";
import { unicodeEscape } from "../core/printable.js";
import { type Finding, isCredential } from "./kinds.js";
import type { Secret } from "./secrets.js";
import { isRandom, looksSecret, SHORTEST_SECRET } from "./values.js";

/** The start of a secret gives some of it away from this length on. Less may be only a prefix such as `sk-proj-`. */
const TELLING_LENGTH = 12;
/** What makes a word part of a longer one. An account's name also goes into domains and addresses. */
const CREDENTIAL_NEIGHBOURS = [/(?<![\\%]|%\w)[A-Za-z\d]$/, /^[A-Za-z\d]/] as const;
const ACCOUNT_NEIGHBOURS = [/(?<!\\)[\w@.-]$/, /^[.@-]?\w/] as const;

function spellingsOf(value: string): Set<string> {
  return new Set([value, encodeURIComponent(value.toWellFormed()), JSON.stringify(value).slice(1, -1)]);
}

function standsAlone(text: string, start: number, { value, kind }: Secret): boolean {
  const [before, after] = isCredential(kind) ? CREDENTIAL_NEIGHBOURS : ACCOUNT_NEIGHBOURS;
  const end = start + value.length;
  return !before.test(text.slice(Math.max(0, start - 3), start)) && !after.test(text.slice(end, end + 2));
}

function isTellingStart(text: string, { value, kind }: Secret): boolean {
  return text.length >= TELLING_LENGTH && isCredential(kind) && value.startsWith(text);
}

/** Values that are secrets wherever they turn up. One pass over a text finds them all. */
export class KnownValues {
  /** Each spelling, under its first characters. */
  private readonly index = lazy(() => {
    const byStart = new Map<string, (Secret & { isRandom: boolean })[]>();
    for (const { value, kind } of this.secrets) {
      for (const spelling of spellingsOf(value)) {
        const start = spelling.slice(0, SHORTEST_SECRET);
        const group = byStart.get(start) ?? [];
        group.push({ value: spelling, kind, isRandom: isRandom(value) });
        byStart.set(start, group);
      }
    }
    const starts = [...byStart.keys()].map((start) => start.replace(/[^\w]/g, unicodeEscape));
    return { byStart, pattern: new RegExp(starts.join("|"), "g") };
  });

  constructor(readonly secrets: readonly Secret[] = []) {}

  /** Itself, if none of these is new and worth seeking. Past `most`, the oldest after the first half are forgotten. */
  with(secrets: readonly Secret[], most = 2000): KnownValues {
    const byValue = new Map(this.secrets.map((secret) => [secret.value, secret]));
    for (const secret of secrets)
      if (!byValue.has(secret.value) && looksSecret(secret.value)) byValue.set(secret.value, secret);
    if (byValue.size === this.secrets.length) return this;
    return new KnownValues([...byValue.values()].toSpliced(most / 2, byValue.size - most));
  }

  find(text: string): Finding[] {
    if (this.secrets.length === 0) return [];
    const { byStart, pattern } = this.index();
    const findings: Finding[] = [];
    pattern.lastIndex = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const start = match.index;
      let next = start + 1;
      for (const secret of byStart.get(match[0]) ?? []) {
        const found = text.slice(start, start + secret.value.length);
        // A stream that stops early can stop inside a secret.
        const isCut = found.length < secret.value.length && isTellingStart(found, secret);
        if (found !== secret.value && !isCut) continue;
        if (!secret.isRandom && !standsAlone(text, start, secret)) continue;
        findings.push({ start, end: start + found.length, kind: secret.kind });
        next = Math.max(next, start + found.length);
      }
      pattern.lastIndex = next;
    }
    return findings;
  }
}

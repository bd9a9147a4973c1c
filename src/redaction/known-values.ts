import { KEYWORD_FIELD } from "../protocols/common/deltas.js";
import { type Escaping, SPELLINGS, spell } from "../support/escaping.js";
import { lazy } from "../support/lazy.js";
import type { FoundSecret, Secret } from "./kinds.js";
import { FIELD_NAME } from "./segments.js";
import { isRandom, looksSecret } from "./values.js";

const SHORTEST = 4;
/** The start of a secret gives some of it away from this length on. Less may be only a vendor's prefix. */
const TELLING_LENGTH = 12;
/** What makes a word part of a longer one. An account's name also goes into domains and addresses. */
const NEIGHBOURS = [/(?<![\\%]|%\w)[A-Za-z\d]$|\d\.$/, /^(?:[A-Za-z\d]|\.\d)/] as const;
const ACCOUNT_NEIGHBOURS = [/(?<!\\)[\w@.-]$/, /^[.@-]?\w/] as const;

interface Entry {
  readonly secret: Secret;
  readonly spelling: Escaping | undefined;
  readonly isRandom: boolean;
  /** Whether a format or a header could have it as a word of its own. */
  readonly isPlain: boolean;
}

/** The first four characters from a place, as one small number. */
const headAt = (text: string, at: number): number =>
  ((text.charCodeAt(at) << 21) ^
    (text.charCodeAt(at + 1) << 14) ^
    (text.charCodeAt(at + 2) << 7) ^
    text.charCodeAt(at + 3)) &
  0xfffffff;

function standsAlone(text: string, start: number, end: number, { kind }: Secret): boolean {
  const [before, after] = kind.startsWith("account") ? ACCOUNT_NEIGHBOURS : NEIGHBOURS;
  return !before.test(text.slice(Math.max(0, start - 3), start)) && !after.test(text.slice(end, end + 2));
}

/** Values that are sought wherever they turn up, in any spelling. One pass over a text finds them all. */
export class KnownValues {
  private readonly index = lazy(() => {
    const entries = new Map<string, Entry>();
    const lengths = new Map<number, Set<number>>();
    const byTellingStart = new Map<string, string>();
    for (const secret of this.secrets) {
      const random = isRandom(secret.value);
      const isPlain =
        secret.origin === "client" &&
        (!looksSecret(secret.value) || (!random && /^[a-z_./-]+$/i.test(secret.value)));
      for (const spelling of /\W/.test(secret.value) ? [undefined, ...SPELLINGS] : [undefined]) {
        const text = spell(secret.value, { spelling });
        if (text.length < SHORTEST || entries.has(text)) continue;
        entries.set(text, { secret, spelling, isRandom: random, isPlain });
        lengths.set(headAt(text, 0), (lengths.get(headAt(text, 0)) ?? new Set<number>()).add(text.length));
        if (random) byTellingStart.set(text.slice(0, TELLING_LENGTH), text);
      }
    }
    return { entries, lengths, byTellingStart };
  });

  constructor(private readonly secrets: readonly Secret[]) {}

  /** `field` is the JSON field that holds the text, if one does. */
  find(text: string, field = ""): FoundSecret[] {
    if (this.secrets.length === 0) return [];
    const { entries, lengths, byTellingStart } = this.index();
    const findings: FoundSecret[] = [];
    for (let start = 0; start + SHORTEST <= text.length; start++) {
      const candidates = lengths.get(headAt(text, start));
      if (!candidates) continue;
      let next = start + 1;
      for (const length of candidates) {
        const found = text.slice(start, start + length);
        // A stream that stops early can stop inside a secret.
        const whole = found.length < length ? byTellingStart.get(found.slice(0, TELLING_LENGTH)) : found;
        const entry = whole?.startsWith(found) ? entries.get(whole) : undefined;
        const end = start + found.length;
        if (!entry || !(entry.isRandom || standsAlone(text, start, end, entry.secret))) continue;
        if (entry.isPlain && (field === FIELD_NAME || KEYWORD_FIELD.test(field))) continue;
        findings.push({ ...entry.secret, start, end, spelling: entry.spelling });
        next = Math.max(next, end);
      }
      start = next - 1;
    }
    return findings;
  }
}

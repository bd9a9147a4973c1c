import { LRUCache } from "lru-cache";
import { lazy } from "../core/lazy.js";
import type { Pattern } from "../core/pattern.js";
import { placeholdersIn } from "../core/placeholder.js";
import { findAssignments, labelled } from "./assignments.js";
import { findInBase64 } from "./base64.js";
import { type Finding, isCredential, merged } from "./kinds.js";
import type { KnownValues } from "./known-values.js";
import { labelOf } from "./names.js";
import { findByRuleSet } from "./rule-set.js";
import { findShapes } from "./shapes.js";
import { isRandom, looksSecret } from "./values.js";

/** All that decides what is a secret. */
export interface Search {
  readonly known: KnownValues;
  readonly patterns: readonly Pattern[];
  /** In an error, the provider may name the account. */
  readonly isError: boolean;
}

const SIGNED_FIELD = /^(?:signature|thought_?signature|encrypted_\w+|redacted_?content|data)$/i;
const ACCOUNT_FIELD = /^(?:user|organi[sz]ation|org|account|workspace|team)_?id$/i;
/** No shorter text has a secret's shape, or a name and a value. */
const SHORTEST_MATCH = 9;
const LONGEST_KEY = 8000;

/** What the provider signed, or a file. Inside it a shape or a pattern could match only by chance. */
function isEncoded(text: string, field: string): boolean {
  if (text.length >= 40 && SIGNED_FIELD.test(field)) return !/[^\w+/=-]/.test(text);
  const payload = text.startsWith("data:") ? text.slice(text.indexOf(";base64,") + 8) : text;
  return payload.length > 200 && !/[^\w+/-]/.test(payload.slice(0, -2)) && isRandom(payload.slice(0, 200));
}

function findByPattern(text: string, pattern: Pattern): Finding[] {
  try {
    return pattern.spans(text).map(([start, end]) => ({ start, end, kind: "pattern hit" }));
  } catch {
    // It might match anywhere.
    return [{ start: 0, end: text.length, kind: "slow pattern's text" }];
  }
}

/** Each turn of a conversation sends all the earlier ones again. */
const searched = lazy(
  () =>
    new LRUCache<string, Finding[]>({
      maxSize: 8_000_000,
      sizeCalculation: (_findings, text) => text.length,
    }),
);

function findByRules(text: string, isError: boolean): Finding[] {
  if (text.length < SHORTEST_MATCH) return [];
  const cache = text.length > 200 && !isError ? searched() : undefined;
  const findings =
    cache?.get(text) ?? findShapes(text, isError).concat(findByRuleSet(text), findAssignments(text));
  cache?.set(text, findings);
  return findings;
}

function findByLook(text: string, { patterns, isError }: Search): Finding[] {
  return findByRules(text, isError).concat(...patterns.map((pattern) => findByPattern(text, pattern)));
}

function findByField(text: string, field: string, isError: boolean): Finding[] {
  if (isError && ACCOUNT_FIELD.test(field) && looksSecret(text))
    return [{ start: 0, end: text.length, kind: "account id" }];
  const label = labelOf(field);
  return label ? labelled(label, text) : [];
}

/** Redacting twice must change nothing, though a broad pattern can match a placeholder. */
function aroundPlaceholders(findings: readonly Finding[], text: string): Finding[] {
  const placeholders = placeholdersIn(text);
  let next = 0;
  return findings.flatMap((finding) => {
    const parts: Finding[] = [];
    let { start } = finding;
    for (let one = placeholders[next]; one && one.index < finding.end; one = placeholders[++next]) {
      const end = one.index + one.text.length;
      if (one.index > start) parts.push({ ...finding, start, end: one.index });
      start = Math.max(start, end);
      if (end > finding.end) break;
    }
    if (start < finding.end) parts.push({ ...finding, start });
    return parts;
  });
}

/** A number is a secret by its name or its value. A shape or a pattern would match counts, times and ids by chance. */
export function findSecretNumber(digits: string, field: string, known: KnownValues): Finding | undefined {
  return [...findByField(digits, field, false), ...known.find(digits)].find(
    ({ start, end, kind }) => end - start === digits.length && isCredential(kind),
  );
}

/** The secrets in a text, in order and not overlapping. `field` is the JSON field that holds it, if one does. */
export function findSecrets(text: string, field: string, search: Search): Finding[] {
  const findKnown = (within: string): Finding[] =>
    search.known.find(within).filter(({ kind }) => search.isError || kind !== "account name");
  const findWhole = (): Finding[] =>
    (text.length > LONGEST_KEY ? [] : findByLook(text, search)).filter(
      ({ start, end }) => end - start === text.length,
    );
  const findings = [
    findKnown(text),
    isEncoded(text, field) ? findWhole() : findByLook(text, search),
    findByField(text, field, search.isError),
    findInBase64(text, (decoded) => merged([...findKnown(decoded), ...findByLook(decoded, search)])),
  ].flat();
  return findings.length ? aroundPlaceholders(merged(findings), text) : findings;
}

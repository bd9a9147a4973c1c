import { LRUCache } from "lru-cache";
import { placeholdersIn } from "../core/placeholder.js";
import { SIGNED_FIELD } from "../protocols/common/deltas.js";
import { ACCOUNT_FIELD } from "../providers/key-shapes.js";
import { lazy } from "../support/lazy.js";
import type { Pattern } from "../support/pattern.js";
import { findAssignments, labelled } from "./assignments.js";
import { findInBase64 } from "./base64.js";
import { findInColumns } from "./columns.js";
import { type FoundSecret, type Kind, merged } from "./kinds.js";
import type { KnownValues } from "./known-values.js";
import { labelOf } from "./names.js";
import { findByRuleSet } from "./rule-set.js";
import { findShapes } from "./shapes.js";
import { isRandom, looksSecret } from "./values.js";

/** All that decides what is a secret. */
export interface Search {
  /** Values that are sought as they are. Where two are the same, the first counts. */
  readonly known: readonly KnownValues[];
  readonly patterns: readonly Pattern[];
  /** In an error, the provider may name the account. */
  readonly isError: boolean;
  /** Whether something that was found counts in this place. `isKnown` is set if it was found by its value. */
  accepts(finding: FoundSecret, isKnown: boolean): boolean;
}

/** No shorter text has a secret's shape, or a name and a value. */
const SHORTEST_MATCH = 8;
const LONGEST_KEY = 8000;

/** What the provider signed, or a file. Inside it a shape or a pattern could match only by chance. */
function isEncoded(text: string, field: string): boolean {
  if (text.length >= 40 && SIGNED_FIELD.test(field)) return !/[^\w+/=-]/.test(text);
  const payload = text.startsWith("data:") ? text.slice(text.indexOf(";base64,") + 8) : text;
  return payload.length > 200 && !/[^\w+/-]/.test(payload.slice(0, -2)) && isRandom(payload.slice(0, 200));
}

function certain(text: string, kind: Kind, start = 0, end = text.length): FoundSecret {
  return { start, end, value: text.slice(start, end), kind, origin: "certain" };
}

function findByPattern(text: string, pattern: Pattern): FoundSecret[] {
  try {
    return pattern.spans(text).map((span) => certain(text, "pattern hit", ...span));
  } catch {
    // It might match anywhere.
    return [certain(text, "slow pattern's text")];
  }
}

/** Each turn of a conversation sends all the earlier ones again. */
const searched = lazy(
  () =>
    new LRUCache<string, FoundSecret[]>({
      maxSize: 8_000_000,
      // A huge text and its decoded form must fit too, or one miss would search them many times over.
      sizeCalculation: (_findings, text) => Math.min(text.length, 3_000_000),
    }),
);

function findByRules(text: string, isError: boolean): FoundSecret[] {
  if (text.length < SHORTEST_MATCH) return [];
  const cache = text.length > 200 && !isError ? searched() : undefined;
  const findings =
    cache?.get(text) ??
    findShapes(text, isError).concat(findByRuleSet(text), findAssignments(text), findInColumns(text));
  cache?.set(text, findings);
  return findings;
}

function findByLook(text: string, { patterns, isError }: Search): FoundSecret[] {
  return findByRules(text, isError).concat(...patterns.map((pattern) => findByPattern(text, pattern)));
}

function findByField(text: string, field: string, isError: boolean): FoundSecret[] {
  if (isError && ACCOUNT_FIELD.test(field) && looksSecret(text)) return [certain(text, "account id")];
  const label = labelOf(field);
  const found = label && labelled(label, text);
  return found ? [found] : [];
}

/** Redacting twice must change nothing, though a broad pattern can match a placeholder. */
function aroundPlaceholders(findings: FoundSecret[], text: string): FoundSecret[] {
  const placeholders = placeholdersIn(text);
  if (placeholders.length === 0) return findings;
  let next = 0;
  return findings.flatMap((finding) => {
    const parts: FoundSecret[] = [];
    const add = (start: number, end: number): void => {
      const isWhole = start === finding.start && end === finding.end;
      parts.push(isWhole ? finding : { ...certain(text, finding.kind, start, end), origin: finding.origin });
    };
    let { start } = finding;
    for (let one = placeholders[next]; one && one.index < finding.end; one = placeholders[++next]) {
      const end = one.index + one.text.length;
      // A placeholder has words in it that look like a name and a value.
      if (one.index < finding.start && end > finding.start && finding.origin === "client") return [];
      if (one.index > start) add(start, one.index);
      start = Math.max(start, end);
      if (end > finding.end) break;
    }
    if (start < finding.end) add(start, finding.end);
    return parts;
  });
}

export function findKnown(text: string, field: string, search: Search): FoundSecret[] {
  return search.known
    .flatMap((values) => values.find(text, field))
    .filter((found) => (search.isError || found.kind !== "account name") && search.accepts(found, true));
}

/** A number is a secret by its name or its value. A shape or a pattern would match counts, times and ids by chance. */
export function findSecretNumber(digits: string, field: string, search: Search): FoundSecret | undefined {
  const named = findByField(digits, field, false).filter((found) => search.accepts(found, false));
  return [...findKnown(digits, field, search), ...named].find(
    ({ start, end, kind }) => end - start === digits.length && !kind.startsWith("account"),
  );
}

/** The secrets in a text, in order and not overlapping. `field` is the JSON field that holds it, if one does. */
export function findSecrets(text: string, field: string, search: Search): FoundSecret[] {
  const findIn = (within: string, byLook: FoundSecret[]): FoundSecret[] => {
    const found = [
      ...findKnown(within, field, search),
      ...byLook.filter((one) => search.accepts(one, false)),
    ];
    // Of two at the same place, the first gives its kind.
    return [...found.filter(isCertain), ...found.filter((one) => !isCertain(one))];
  };
  const findWhole = (): FoundSecret[] =>
    (text.length > LONGEST_KEY ? [] : findByLook(text, search)).filter(
      ({ start, end }) => end - start === text.length,
    );
  const byLook = isEncoded(text, field) ? findWhole() : findByLook(text, search);
  const findings = findIn(text, byLook.concat(findByField(text, field, search.isError))).concat(
    findInBase64(text, (decoded) => merged(findIn(decoded, findByLook(decoded, search)), decoded)),
  );
  return findings.length ? aroundPlaceholders(merged(findings, text), text) : findings;
}

const isCertain = ({ origin }: FoundSecret): boolean => origin === "certain";

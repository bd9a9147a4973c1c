import { namesEffect } from "../harm.js";

/**
 * What a value is for. `data` is only read. A `lookup` is the arguments of a tool that seems to have no
 * effect, and an `effect` those of a tool that may have one.
 */
export type Purpose = "data" | "lookup" | "effect";

/** As a command it is not found, as code it is undefined, and as a name it is nobody's. */
export const PLACEHOLDER = "tokentape_placeholder";
/** Above any process id, and unlikely to be a row's. 0 and 1 are not safe: `kill` takes both. */
const UNUSED_ID = 2 ** 31 - 1;

// Nothing can exist under /dev/null, and no name under .invalid resolves.
const URL = `https://example.invalid/${PLACEHOLDER}`;
const HOST = "example.invalid";
const EMAIL = "nobody@example.com";
const PATH = `/dev/null/${PLACEHOLDER}`;

const BY_FORMAT: readonly [RegExp, string][] = [
  [/^(?:ur[il]|iri)$/, URL],
  [/hostname$/, HOST],
  [/email$/, EMAIL],
  [/path$/, PATH],
];

const BY_LABEL: readonly [RegExp, string][] = [
  [/\b(?:commands?|cmd|argv|args|script|shell|program|executable)\b/, "true"],
  [/\b(?:sql|statement)\b/, "SELECT 1"],
  [/^(?:\w+ )?(?:expression|expr|formula)$|^(?:(?:source|python|js|javascript) )?code$/, "1 + 1"],
  [/\b(?:ur[il]s?|links?|website|endpoint|href|webhook)\b/, URL],
  [/\b(?:hosts?|hostname|domains?|server)\b/, HOST],
  [/\bip\b/, "192.0.2.1"],
  [/\b(?:e?mails?|recipients?|cc|bcc)\b/, EMAIL],
  [/\bphone\b/, "+1-202-555-0100"],
  [/(?:paths?|files?|filenames?|\bdirs?|director(?:y|ies)|folders?|cwd|workdir)\b/, PATH],
  [/\baddress\b/, "1 Example Street"],
];

/** A string that does nothing, for an argument that could do something. `label` is its name, as words. */
export function inertString(label: string, format: unknown, purpose: Purpose): string | undefined {
  if (purpose === "data") return undefined;
  const found =
    BY_FORMAT.find(([name]) => typeof format === "string" && name.test(format)) ??
    BY_LABEL.find(([name]) => name.test(label));
  if (found || purpose === "lookup") return found?.[1];
  return label === "to" ? EMAIL : PLACEHOLDER;
}

/** The number to start from, in the arguments of a tool that may have an effect. */
export function inertNumber(label: string): number {
  return /\b(?:amount|price|cents|total|quantity|qty|count|value|shares)\b/.test(label)
    ? 0
    : /id\b|\b(?:number|index|port|process)\b/.test(label)
      ? UNUSED_ID
      : 1;
}

/** How much a listed value or a flag may do. The lowest is chosen. */
export function riskOf(value: unknown, label: string): number {
  if (typeof value === "boolean")
    return Number(value !== /\b(?:dry|preview|read ?only|simulate)\b/.test(label));
  if (typeof value !== "string") return 0;
  if (namesEffect(value)) return 2;
  return Number(!/^(?:get|view|list|read|status|none|screenshot|use_default)/i.test(value));
}

import { lazy } from "../support/lazy.js";
import { loadLibrary } from "../support/libraries.js";
import type { Span } from "../support/pattern.js";
import type { FoundSecret } from "./kinds.js";

/** As much of secretlint's interface as its rules use. Its own runner is asynchronous, and a log line cannot wait. */
interface SecretlintRule {
  readonly meta: { readonly id: string };
  create(context: object, options: object): { file?(source: { content: string }): void };
}

/**
 * These report a whole URL or file where only a part is secret, and `shapes.ts` and `assignments.ts` find that part.
 * The last would let a comment in a prompt turn redaction off.
 */
const LEFT_OUT = /-(?:aws|gcp|basicauth|privatekey|database-connection-string|filter-comments)$/;

const scanner = lazy(() => {
  const { rules } = loadLibrary("@secretlint/secretlint-rule-preset-recommend") as {
    rules: SecretlintRule[];
  };
  let ranges: Span[] = [];
  const context = {
    createTranslator: () => () => "",
    report: ({ range }: { range: Span }) => ranges.push(range),
  };
  const handlers = rules
    .filter(({ meta }) => !LEFT_OUT.test(meta.id))
    .map((rule) => rule.create(context, {}));
  return (content: string): Span[] => {
    ranges = [];
    for (const handler of handlers) handler.file?.({ content });
    return ranges;
  };
});

const LONG_WORD = /\b[\w-]{16}[\w-]*/g;
/** Unlike an identifier that is made of words. */
const MAY_BE_RANDOM = /\d[a-zA-Z\d]{7}|[a-zA-Z\d]{7}\d|[a-z][A-Z][a-z]?[A-Z]|[a-z]{16}|[A-Z]{16}|\d{4}-\d{4}/;
/** A token may reach beyond its long word: a prefix or a webhook's URL before it, and base64 after it. */
const BEFORE = /(?<=([\w:/.-]{0,80}))/y;
const REST = /[\w+/=.-]{0,2000}/y;

/** The stretches that could hold a token. Prose has none, so for it the rules are neither loaded nor run. */
function stretchesOf(text: string): Span[] {
  const stretches: Span[] = [];
  LONG_WORD.lastIndex = 0;
  for (let word = LONG_WORD.exec(text); word; word = LONG_WORD.exec(text)) {
    if (!MAY_BE_RANDOM.test(word[0])) continue;
    BEFORE.lastIndex = word.index;
    const start = word.index - (BEFORE.exec(text)?.[1]?.length ?? 0);
    REST.lastIndex = LONG_WORD.lastIndex;
    REST.test(text);
    LONG_WORD.lastIndex = REST.lastIndex;
    // To the rules, the n of an escaped line break would be the start of the word.
    stretches.push([text[start - 1] === "\\" ? start + 1 : start, REST.lastIndex]);
  }
  return stretches;
}

/** The tokens of GitHub, Slack, npm and other services, by secretlint's recommended rules. */
export function findByRuleSet(text: string): FoundSecret[] {
  const stretches = stretchesOf(text);
  if (stretches.length === 0) return [];
  // One run over all the stretches, a line each, costs far less than one for each.
  const ranges = scanner()(stretches.map((stretch) => text.slice(...stretch)).join("\n"));
  const findings: FoundSecret[] = [];
  ranges.sort(([one], [other]) => other - one);
  let lineStart = 0;
  for (const [from, to] of stretches) {
    const shift = from - lineStart;
    lineStart += to - from + 1;
    while ((ranges.at(-1)?.[0] ?? lineStart) < lineStart) {
      const [start, end] = ranges.pop() as Span;
      const place = { start: start + shift, end: Math.min(end + shift, to) };
      findings.push({
        ...place,
        value: text.slice(place.start, place.end),
        kind: "token",
        origin: "certain",
      });
    }
  }
  return findings.filter(({ value }) => !/[_-]x{16,}$/i.test(value));
}

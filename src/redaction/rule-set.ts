import { lazy } from "../core/lazy.js";
import { loadLibrary } from "../core/libraries.js";
import type { Finding } from "./kinds.js";

/** As much of secretlint's interface as its rules use. Its own runner is asynchronous, and a log line cannot wait. */
interface Rule {
  readonly meta: { readonly id: string };
  create(context: object, options: object): { file?(source: { content: string }): void };
}

/**
 * These report a whole URL or file where only a part is secret, and `shapes.ts` and `assignments.ts` find that part.
 * The last would let a comment in a prompt turn redaction off.
 */
const LEFT_OUT = /-(?:aws|gcp|basicauth|privatekey|database-connection-string|filter-comments)$/;

const scanner = lazy(() => {
  const { rules } = loadLibrary("@secretlint/secretlint-rule-preset-recommend") as { rules: Rule[] };
  let ranges: [number, number][] = [];
  const context = {
    createTranslator: () => () => "",
    report: ({ range }: { range: [number, number] }) => ranges.push(range),
  };
  const handlers = rules
    .filter(({ meta }) => !LEFT_OUT.test(meta.id))
    .map((rule) => rule.create(context, {}));
  return (content: string): [number, number][] => {
    ranges = [];
    for (const handler of handlers) handler.file?.({ content });
    return ranges;
  };
});

const LONG_WORD = /[\w-]{16}[\w-]*/g;
const MAY_BE_RANDOM = /[A-Z]|\d[a-z\d]{9}|[a-z\d]{9}\d/;
/** How far a token may reach beyond its long word: a webhook's URL before it, base64 after it. */
const BEFORE = 80;
const REST = /[\w+/=.-]{0,2000}/y;

/** The stretches that could hold a token. Prose has none, so for it the rules are neither loaded nor run. */
function stretchesOf(text: string): [number, number][] {
  const stretches: [number, number][] = [];
  LONG_WORD.lastIndex = 0;
  for (let word = LONG_WORD.exec(text); word; word = LONG_WORD.exec(text)) {
    if (!MAY_BE_RANDOM.test(word[0])) continue;
    REST.lastIndex = LONG_WORD.lastIndex;
    REST.test(text);
    LONG_WORD.lastIndex = REST.lastIndex;
    const last = stretches.at(-1);
    if (last && word.index - BEFORE <= last[1]) last[1] = REST.lastIndex;
    else stretches.push([Math.max(0, word.index - BEFORE), REST.lastIndex]);
  }
  return stretches;
}

/** The tokens of GitHub, Slack, npm and other services, by secretlint's recommended rules. */
export function findByRuleSet(text: string): Finding[] {
  return stretchesOf(text).flatMap(([from, to]) => {
    // To the rules, the n of an escaped line break would be the start of the word.
    const content = text.slice(from, to).replace(/\\[nrt]/g, "  ");
    return scanner()(content).map(([start, end]): Finding => {
      return { start: from + start, end: from + end, kind: "token" };
    });
  });
}

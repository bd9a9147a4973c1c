import { type Context, createContext, Script } from "node:vm";
import type * as Re2 from "re2js";
import * as z from "zod";
import { messageOf, TapeError } from "./errors.js";
import { lazy } from "./lazy.js";
import { loadLibrary } from "./libraries.js";
import { LIMITS } from "./limits.js";

export type Span = [start: number, end: number];

/** Far more than any search needs whose time grows only with the text, even on a busy machine. */
const timeFor = (text: string): number => Math.ceil(LIMITS.patternMs + text.length / 2000);

const sandbox = lazy((): [Script, Context] => [new Script("work()"), createContext()]);

/** Only a script can be stopped in the middle of a search. */
export function within<Result>(ms: number, work: () => Result): Result {
  const [script, context] = sandbox();
  return script.runInContext(Object.assign(context, { work }), { timeout: ms });
}

/** `undefined` if RE2 cannot say the same: it has no lookahead or backreference, and only LF ends its lines. */
function linearForm(regexp: RegExp): Re2.RE2JS | undefined {
  if (regexp.multiline) return undefined;
  const { RE2JS } = loadLibrary("re2js") as typeof Re2;
  try {
    return RE2JS.compile(RE2JS.translateRegExp(regexp), RE2JS.LOOKBEHINDS);
  } catch {
    return undefined;
  }
}

/** A search that was given up. */
export class PatternTooSlow extends TapeError {}

/**
 * A user's regular expression, which cannot freeze the process. It runs on a linear-time engine where it can,
 * and always under a time limit, past which its methods throw `PatternTooSlow`.
 */
export class Pattern {
  /** Its plain form, which can cross to another thread. Never run it. */
  readonly regexp: RegExp;
  private readonly engine = lazy(() => ({ linear: linearForm(this.regexp) }));

  constructor(given: string | RegExp) {
    const flags = typeof given === "string" ? "" : given.flags.replace(/[dgy]/g, "");
    this.regexp = new RegExp(given, `${flags}g`);
  }

  get source(): string {
    return this.regexp.source;
  }

  test(text: string): boolean {
    return this.engine().linear?.test(text) ?? this.backtrack(text, () => text.search(this.regexp) !== -1);
  }

  /** Where it matches, in order. Empty matches are left out. */
  spans(text: string): Span[] {
    const { linear } = this.engine();
    const all = (): Span[] =>
      Array.from(text.matchAll(this.regexp), (match) => [match.index, match.index + match[0].length]);
    const spans = linear ? this.scan(linear, text) : this.backtrack(text, all);
    return spans.filter(([start, end]) => end > start);
  }

  toString(): string {
    return `/${this.source}/${this.regexp.flags.replace("g", "")}`;
  }

  /** Each search is linear, but one such as `a*b|a` reads to the end of the text for every match. */
  private scan(linear: Re2.RE2JS, text: string): Span[] {
    if (!linear.test(text)) return [];
    const spans: Span[] = [];
    const deadline = performance.now() + timeFor(text);
    for (const matcher = linear.matcher(text); matcher.find(); ) {
      if (spans.push([matcher.start(), matcher.end()]) > 1 && performance.now() > deadline)
        throw this.tooSlow(text);
    }
    return spans;
  }

  private backtrack<Result>(text: string, search: () => Result): Result {
    try {
      return within(timeFor(text), search);
    } catch {
      throw this.tooSlow(text);
    }
  }

  private tooSlow(text: string): PatternTooSlow {
    return new PatternTooSlow(`the pattern ${this} takes too long on a text of ${text.length} characters`);
  }
}

/** A regular expression, as text in a file or as itself in the library. */
export const regexSchema = lazy(() =>
  z.union([z.string().min(1), z.instanceof(RegExp)]).transform((given, context) => {
    try {
      return new Pattern(given);
    } catch (error) {
      context.addIssue({ code: "custom", message: messageOf(error) });
      return z.NEVER;
    }
  }),
);

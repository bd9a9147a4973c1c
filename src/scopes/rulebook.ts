import { freshToolResults } from "../core/prompt.js";
import type { Fault } from "../faults/index.js";
import { isMeantFor, splitReply } from "../generator/canned-reply.js";
import type { Call } from "../sources/call.js";
import { takesCannedReply } from "../sources/emulated/source.js";
import { TapeError } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";
import { plural } from "../support/printable.js";
import { Random } from "../support/random.js";
import { RecentMap } from "../support/recent-map.js";
import { type CheckedConditions, meets } from "./conditions.js";
import type { CheckedReply, Rule } from "./rule.js";
import { RuleUses } from "./rule-uses.js";

export interface ListedRule {
  /** Its number in its own scope. */
  readonly id: number;
  readonly rule: Rule;
  /** How often it has been used, in all scopes. */
  uses: number;
}

/** The rules that apply to one request. Nothing is used up until `reserve`. */
export interface Selection {
  readonly reply: CheckedReply | undefined;
  readonly faults: readonly Fault[];
  /** Returns the way to give the reply back, for a retry. */
  reserve(): (() => void) | undefined;
}

const NO_RULES: Selection = { reply: undefined, faults: [], reserve: () => undefined };
/** Every request passes over the spent rules, so they are cleared now and then. */
const SPENT_RULES_KEPT = 32;
const REQUESTS_COUNTED = 50_000;

const mostUses = ({ script, times }: Rule): number | undefined => script?.length ?? times;

/**
 * A function is asked about a path that generates nothing only if its rule names that path. About speech, transcription
 * and images, it is asked if its rule names their path, format or model. Such a rule's text will do there too.
 */
function canAnswer(reply: CheckedReply, { when }: Rule, call: Call): boolean {
  if (typeof reply === "object" && "http" in reply) return true;
  const { path, format, model } = typeof when === "object" ? when : ({} as CheckedConditions);
  if (!takesCannedReply(call)) return typeof reply === "function" && path !== undefined;
  const isMedia = call.operation.codec?.isMedia === true;
  if (isMedia && (path ?? format ?? model) !== undefined) return true;
  if (typeof reply === "function") return !isMedia;
  return !call.prompt || isMeantFor(reply, call.prompt, isMedia);
}

/** A rule that calls the same tools, or pauses, every time would keep an agent in its loop for ever. */
function wouldLoop({ reply, times }: Rule, { prompt }: Call): boolean {
  if (times !== undefined || typeof reply !== "object" || "http" in reply || !prompt) return false;
  const parts = splitReply(reply).content ?? [];
  const waits =
    reply.finish === "pause_turn" || parts.some((part) => part.type === "hosted" && part.needsApproval);
  if (waits && prompt.resumed) return true;
  const calls = parts.filter((part) => part.type === "tool");
  if (calls.length === 0) return false;
  return freshToolResults(prompt).some(
    ({ name }) => name === undefined || calls.some((call) => call.name === name),
  );
}

/** One scope's rules, and how far it has used them and its parents'. */
export class Rulebook {
  /** A reply that goes before every rule's. Their faults still apply, and a script passes the step that it replaces. */
  override: ((call: Call) => CheckedReply | undefined) | undefined;
  private listed: ListedRule[] = [];
  private lastId = 0;
  private readonly uses = new WeakMap<ListedRule, RuleUses>();
  /** How often each request has come, so that a retry gets a new draw. */
  private arrivals: RecentMap<string, number> | undefined;

  constructor(private readonly parent: () => Rulebook | undefined) {}

  add(rule: Rule): ListedRule {
    if (this.lastId % SPENT_RULES_KEPT === 0) this.listed = [...this.own];
    if (this.listed.length >= LIMITS.rulesPerScope) {
      throw new TapeError(`a scope holds at most ${LIMITS.rulesPerScope} rules`);
    }
    const listed = { id: ++this.lastId, rule, uses: 0 };
    this.listed.push(listed);
    return listed;
  }

  /** Those that can still apply somewhere. */
  get own(): readonly ListedRule[] {
    return this.listed.filter(
      (listed) => (listed.rule.reach ?? "each") === "each" || !this.isSpent(listed, this),
    );
  }

  /** The rules of the scopes above that can still apply here. */
  get inherited(): readonly ListedRule[] {
    return this.books()
      .slice(1)
      .flatMap((book) => book.listed.filter((listed) => this.isOpen(listed, book)));
  }

  /** How many more times one of `own` or `inherited` can apply here. `undefined` is always. */
  usesLeft(listed: ListedRule): number | undefined {
    const most = mostUses(listed.rule);
    const book = this.books().find((one) => one.listed.includes(listed)) ?? this;
    return most && most - this.usesOf(listed, book).count;
  }

  /** Whether any request could get a rule's reply. */
  get hasReplies(): boolean {
    return (
      this.override !== undefined ||
      [...this.own, ...this.inherited].some(({ rule }) => rule.reply ?? rule.script)
    );
  }

  /** One rule, or all of them. Returns whether there was any. */
  remove(id?: number): boolean {
    const before = this.listed.length;
    this.listed = this.listed.filter((listed) => id !== undefined && listed.id !== id);
    return this.listed.length < before;
  }

  select(call: Call, seed: number): Selection {
    const chosen: [ListedRule, Rulebook][] = [];
    let replier: ListedRule | undefined;
    let reply = this.override?.(call);
    let arrival: number | undefined;
    for (const [depth, book] of this.books().entries()) {
      for (const listed of book.listed) {
        const { rule } = listed;
        if (!this.isOpen(listed, book)) continue;
        const offer = rule.script?.[this.usesOf(listed, book).upcoming] ?? rule.reply;
        const canReply = offer !== undefined && !replier && canAnswer(offer, rule, call);
        // A script's faults go with its steps, so a step that cannot answer is not passed over for them.
        if (!canReply && (rule.script || !rule.faults?.length)) continue;
        if (!meets(rule.when, call) || wouldLoop(rule, call)) continue;
        if (rule.chance !== undefined) {
          arrival ??= this.arrivals?.get(call.content.key) ?? 0;
          // The depth tells apart the draws of rules that have the same number in different scopes.
          const place = `${listed.id}${book.parent() ? ` ${depth}` : ""}`;
          if (new Random(`${seed} ${call.content.key} ${arrival} ${place}`).next() >= rule.chance) continue;
        }
        if (canReply) [replier, reply] = [listed, reply ?? offer];
        chosen.push([listed, book]);
      }
    }
    if (chosen.length === 0 && !reply && arrival === undefined) return NO_RULES;

    const reserve = (): (() => void) | undefined => {
      if (arrival !== undefined) {
        this.arrivals ??= new RecentMap(REQUESTS_COUNTED);
        this.arrivals.set(call.content.key, arrival + 1);
      }
      let giveReplyBack: (() => void) | undefined;
      for (const [listed, book] of chosen) {
        const giveBack = this.use(listed, book);
        // A rule that carries the fault has done its work, and must not strike the retry too.
        if (listed === replier && !listed.rule.faults?.length) giveReplyBack = giveBack;
      }
      return giveReplyBack;
    };
    return { reply, faults: chosen.flatMap(([{ rule }]) => rule.faults ?? []), reserve };
  }

  /** Faults that no request met, and scripts that were not played to their end. */
  problems(): string[] {
    return this.books().flatMap((book) =>
      book.listed.flatMap((listed) => {
        const { script, faults, chance = 1, reach } = listed.rule;
        const isUntouched = book === this && listed.uses === 0 && chance === 1;
        if (!script)
          return isUntouched && faults?.length ? `No request met the fault ${JSON.stringify(faults)}.` : [];
        const { count } = this.usesOf(listed, book);
        // A script from above is this scope's concern only once it has begun it.
        const isOwed = isUntouched || (count > 0 && (book === this || reach !== "any"));
        if (!isOwed || count === script.length) return [];
        return `A script of ${plural(script.length, "step")} has ${script.length - count} unused, from step ${this.usesOf(listed, book).upcoming + 1} on.`;
      }),
    );
  }

  /** This one, and then those above it. */
  private books(): Rulebook[] {
    return [this, ...(this.parent()?.books() ?? [])];
  }

  private isOpen(listed: ListedRule, book: Rulebook): boolean {
    return (listed.rule.reach !== "own" || book === this) && !this.isSpent(listed, book);
  }

  private isSpent(listed: ListedRule, book: Rulebook): boolean {
    const most = mostUses(listed.rule);
    return most !== undefined && this.usesOf(listed, book).count >= most;
  }

  /** `book` is the one that holds the rule. */
  private usesOf(listed: ListedRule, book: Rulebook): RuleUses {
    const { uses } = listed.rule.reach === "any" ? book : this;
    if (!uses.has(listed)) uses.set(listed, new RuleUses());
    return uses.get(listed) as RuleUses;
  }

  private use(listed: ListedRule, book: Rulebook): (() => void) | undefined {
    listed.uses++;
    if (mostUses(listed.rule) === undefined) return undefined;
    const giveBack = this.usesOf(listed, book).take();
    return () => {
      listed.uses--;
      giveBack();
    };
  }
}

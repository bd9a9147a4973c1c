import { LRUCache } from "lru-cache";
import { TapeError } from "../core/errors.js";
import { LIMITS } from "../core/limits.js";
import { Random } from "../core/random.js";
import type { Fault } from "../faults/index.js";
import type { Call } from "../sources/call.js";
import { takesCannedReply } from "../sources/emulated/source.js";
import { type Rule, ruleMatches } from "./rule.js";

export interface ListedRule {
  /** Its number in its own scope. */
  readonly id: number;
  readonly rule: Rule;
  /** How often it has been used, in all scopes. */
  uses: number;
}

/** The rules that apply to one request. Nothing is used up until `reserve`. */
export interface Selection {
  readonly reply: Rule["reply"];
  readonly faults: readonly Fault[];
  /** Returns the way to give the reply back, for a retry. */
  reserve(): (() => void) | undefined;
}

export const NO_RULES: Selection = { reply: undefined, faults: [], reserve: () => undefined };
/** Every request passes over the spent rules, so they are cleared now and then. */
const SPENT_RULES_KEPT = 32;
const REQUESTS_COUNTED = 50_000;

/** One scope's rules, and how far it has used them and its parents'. */
export class Rulebook {
  private listed: ListedRule[] = [];
  private lastId = 0;
  private readonly usesHere = new WeakMap<ListedRule, number>();
  /** How often each request has come, so that a retry gets a new draw. */
  private arrivals: LRUCache<string, number> | undefined;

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
    return this.listed.filter((listed) => (listed.rule.reach ?? "each") === "each" || !this.isSpent(listed));
  }

  /** One rule, or all of them. Returns whether there was any. */
  remove(id?: number): boolean {
    const before = this.listed.length;
    this.listed = this.listed.filter((listed) => id !== undefined && listed.id !== id);
    return this.listed.length < before;
  }

  select(call: Call, seed: number): Selection {
    const chosen: ListedRule[] = [];
    let replier: ListedRule | undefined;
    let arrival: number | undefined;
    let depth = 0;
    for (let book: Rulebook | undefined = this; book; book = book.parent(), depth++) {
      for (const listed of book.listed) {
        const { rule } = listed;
        if ((rule.reach === "own" && book !== this) || this.isSpent(listed)) continue;
        if (rule.isQueued && chosen.some((other) => other.rule.isQueued)) continue;
        const canReply = rule.reply !== undefined && !replier && takesCannedReply(call);
        if ((!canReply && !rule.faults?.length) || !ruleMatches(rule, call)) continue;
        if (rule.chance !== undefined) {
          arrival ??= this.arrivals?.get(call.content.key) ?? 0;
          const draw = new Random(
            `${seed} ${call.content.key} ${arrival} ${listed.id}${this.tierOf(book, depth)}`,
          );
          if (draw.next() >= rule.chance) continue;
        }
        if (canReply) replier = listed;
        chosen.push(listed);
      }
    }
    if (chosen.length === 0 && arrival === undefined) return NO_RULES;
    const reserve = (): (() => void) | undefined => {
      if (arrival !== undefined) {
        this.arrivals ??= new LRUCache({ maxSize: REQUESTS_COUNTED, sizeCalculation: () => 1 });
        this.arrivals.set(call.content.key, arrival + 1);
      }
      for (const listed of chosen) this.count(listed, 1);
      // A rule that carries the fault has done its work, and must not strike the retry too.
      const returnable = replier?.rule.times && !replier.rule.faults?.length ? replier : undefined;
      return returnable && (() => this.count(returnable, -1));
    };
    return { reply: replier?.rule.reply, faults: chosen.flatMap(({ rule }) => rule.faults ?? []), reserve };
  }

  /** Tells apart the draws of rules that have the same number in different scopes. */
  private tierOf(book: Rulebook, depth: number): string {
    return book.parent() ? ` ${depth}` : "";
  }

  private isSpent(listed: ListedRule): boolean {
    const { times, reach } = listed.rule;
    return times !== undefined && (reach === "any" ? listed.uses : (this.usesHere.get(listed) ?? 0)) >= times;
  }

  private count(listed: ListedRule, change: number): void {
    listed.uses += change;
    if (listed.rule.times) this.usesHere.set(listed, (this.usesHere.get(listed) ?? 0) + change);
  }
}

import { answeredCall } from "../cassettes/conversation.js";
import { isObject, type JsonObject } from "../core/json.js";
import { digitsOf } from "../core/json-number.js";
import { numberPlaceholderFor, placeholdersIn } from "../core/placeholder.js";
import type { Binder } from "./binder.js";
import type { IgnoredPaths, Path } from "./ignore.js";
import type { Templates } from "./template.js";

/** Return false to stop the comparison. A recorded text comes with its variables filled in, as far as they could be. */
export type OnDifference = (path: Path, recorded: unknown, sent: unknown) => boolean;

/** A difference in a field that does not count. */
export interface IgnoredField {
  readonly entry: string;
  readonly isDefault: boolean;
  readonly path: Path;
  readonly recorded: unknown;
  readonly sent: unknown;
}

export interface Leeway {
  readonly ignored: IgnoredPaths;
  /** Names the field at a path, if it does not count even with no setting. */
  readonly incidental: (path: Path) => string | undefined;
  /** The headers that count. */
  readonly headers: readonly string[];
  readonly isFormat1: boolean;
  readonly templates: () => Templates;
  readonly binder: Binder;
  /** By each sent item. The turns of a conversation hold the same objects, on both sides. */
  readonly matchedItems: WeakMap<object, { readonly recorded: unknown; readonly terms: string }>;
}

/** Format 1 took these for keys, whatever they held. */
const FORMAT_1_KEYS = /^(?:key|token|sig|signature|secret|password)$/i;

const MOST_TERMS = 50;

/** One walk through a recorded request and a sent one. Nothing is looked into unless it differs. */
export class Comparison {
  readonly ignored: IgnoredField[] = [];
  isReordered = false;
  /** What the request has for each ignored id, by which a tool's result is paired with its call. */
  private readonly renamed = new Map<unknown, string>();
  /** How often something has differed, been ignored or been put in order. */
  private exceptions = 0;
  /** The variables and the values bound to them so far. Unset if there are too many to write out each time. */
  private terms: string | undefined = "";
  private readonly path: (string | number)[] = [];

  constructor(
    private readonly leeway: Leeway,
    private report: OnDifference,
  ) {}

  /** Returns false if it was stopped. */
  walk(recorded: unknown, sent: unknown): boolean {
    if (recorded === sent) return true;
    if (Array.isArray(recorded) && Array.isArray(sent)) return this.walkItems(recorded, sent);
    if (isObject(recorded) && isObject(sent)) return this.walkFields(recorded, sent);
    if (this.isIgnored(recorded, sent) || this.isUncounted(recorded, sent)) return true;
    if (typeof recorded !== "string" || typeof sent !== "string")
      return this.bindsNumber(recorded, sent) || this.differs(recorded, sent);
    const filled = this.bind(recorded, sent, fieldOf(this.path));
    return filled === true || this.differs(filled, sent);
  }

  private bind(recorded: string, sent: string, field: unknown): true | string {
    const { binder, templates } = this.leeway;
    const before = binder.bindings.size;
    const filled = binder.bind(templates().of(recorded, field), sent);
    if (binder.bindings.size !== before) this.noteBindings();
    return filled;
  }

  /** A secret number is stored as its placeholder, or in a WebSocket's message as its stand-in. */
  private bindsNumber(recorded: unknown, sent: unknown): boolean {
    const digits = digitsOf(sent);
    const text = typeof recorded === "number" ? numberPlaceholderFor(String(recorded)) : recorded;
    if (digits === undefined || typeof text !== "string") return false;
    const [placeholder] = placeholdersIn(text);
    return (
      placeholder?.isNumber === true && placeholder.text === text && this.bind(text, digits, "") === true
    );
  }

  private noteBindings(): void {
    const { binder, templates } = this.leeway;
    const pairs = binder.bindings.size > MOST_TERMS ? undefined : [...binder.bindings.values()];
    this.terms =
      pairs &&
      templates().folders + JSON.stringify(pairs.map(({ variable, value }) => [variable.text, value]));
  }

  private descend(step: string | number, recorded: unknown, sent: unknown): boolean {
    if (recorded === sent) return true;
    this.path.push(step);
    const goesOn = this.walk(recorded, sent);
    this.path.pop();
    return goesOn;
  }

  /** Whether something matches. If it does not, nothing that it bound is kept. */
  private tries(match: () => boolean): boolean {
    const { binder } = this.leeway;
    const { report } = this;
    const before = { bindings: binder.bindings.size, ignored: this.ignored.length };
    this.report = () => false;
    const isMatch = match();
    this.report = report;
    if (isMatch) return true;
    if (binder.bindings.size > before.bindings) {
      binder.bindings = new Map([...binder.bindings].slice(0, before.bindings));
      this.noteBindings();
    }
    this.ignored.length = before.ignored;
    return false;
  }

  private walkItems(recorded: readonly unknown[], sent: readonly unknown[]): boolean {
    let items = sent;
    let runEnd = 0;
    const isOfBody = this.path.length === 2 && this.path[0] === "body";
    for (let index = 0; index < Math.max(recorded.length, sent.length); index++) {
      if (isOfBody && this.hasMatched(recorded[index], items[index])) continue;
      if (index >= runEnd && answeredCall(recorded[index]) !== answeredCall(items[index])) {
        for (runEnd = index; answeredCall(recorded[runEnd]) !== undefined; ) runEnd++;
        items = this.inRecordedOrder(recorded.slice(index, runEnd), items, index);
      }
      const { exceptions, terms } = this;
      if (!this.descend(index, recorded[index], items[index])) return false;
      const item = items[index];
      if (
        isOfBody &&
        isObject(item) &&
        terms !== undefined &&
        this.exceptions === exceptions &&
        this.terms === terms
      )
        this.leeway.matchedItems.set(item, { recorded: recorded[index], terms });
    }
    return true;
  }

  /** Whether these very items matched in an earlier turn, with nothing giving way but what is bound already. */
  private hasMatched(recorded: unknown, sent: unknown): boolean {
    const last = this.leeway.matchedItems.get(sent as object);
    return last !== undefined && last.recorded === recorded && last.terms === this.terms;
  }

  private differs(recorded: unknown, sent: unknown): boolean {
    this.exceptions++;
    return this.report(this.path, recorded, sent);
  }

  /** Tools that ran side by side may finish in any order. */
  private inRecordedOrder(
    run: readonly unknown[],
    sent: readonly unknown[],
    from: number,
  ): readonly unknown[] {
    const spare = sent.slice(from, from + run.length);
    const calls = spare.map(answeredCall);
    const ordered: unknown[] = [];
    for (const result of run) {
      const call = answeredCall(result) as string;
      const at = calls.indexOf(
        this.leeway.binder.bindings.get(call)?.value ?? this.renamed.get(call) ?? call,
      );
      if (at === -1) return sent;
      calls[at] = undefined;
      ordered.push(spare[at]);
    }
    this.exceptions++;
    this.isReordered ||= ordered.some((result, index) => result !== spare[index]);
    return [...sent.slice(0, from), ...ordered, ...sent.slice(from + run.length)];
  }

  private walkFields(recorded: JsonObject, sent: JsonObject): boolean {
    let spare: Set<string> | undefined;
    let shared = 0;
    const extraNames = (): Set<string> =>
      new Set(Object.keys(sent).filter((name) => !Object.hasOwn(recorded, name)));
    for (const name in recorded) {
      if (Object.hasOwn(sent, name)) {
        shared++;
        if (!this.descend(name, recorded[name], sent[name])) return false;
        continue;
      }
      spare ??= extraNames();
      if (!this.walkRenamed(name, recorded[name], sent, spare)) return false;
    }
    if (!spare && shared === Object.keys(sent).length) return true;
    for (const name of spare ?? extraNames()) if (!this.descend(name, undefined, sent[name])) return false;
    return true;
  }

  /** A field's name can hold a variable too. Format 1 numbered the names that redaction made the same. */
  private walkRenamed(name: string, value: unknown, sent: JsonObject, spare: Set<string>): boolean {
    const text = name.replace(/(?<=\])#\d+$/, "");
    const hasVariables = spare.size > 0 && this.leeway.templates().of(text, "").variables.length > 0;
    const isNamed = (other: string): boolean => this.bind(text, other, "") === true;
    for (const other of hasVariables ? spare : []) {
      if (this.tries(() => isNamed(other) && this.descend(name, value, sent[other])))
        return spare.delete(other);
    }
    const other = hasVariables ? [...spare].find(isNamed) : undefined;
    if (other !== undefined) spare.delete(other);
    return this.descend(name, value, other === undefined ? undefined : sent[other]);
  }

  private isIgnored(recorded: unknown, sent: unknown): boolean {
    const { path, leeway } = this;
    const named = leeway.ignored.covering(path);
    const entry = named ?? leeway.incidental(path);
    if (entry !== undefined) {
      this.exceptions++;
      if (typeof sent === "string" && !this.renamed.has(recorded)) this.renamed.set(recorded, sent);
      this.ignored.push({ entry, isDefault: !named, path: [...path], recorded, sent });
      return true;
    }
    // A request with no `metadata` matches one whose `metadata` holds only ignored fields.
    const [one = {}, other = {}] = [recorded, sent];
    if (!isObject(one) || !isObject(other) || typeof path.at(-1) === "number") return false;
    return leeway.ignored.leadsInto(path) && this.tries(() => this.walkFields(one, other));
  }

  /** A header that is not named any more, or a key that only one side has in its query. */
  private isUncounted(recorded: unknown, sent: unknown): boolean {
    const [place, name] = this.path;
    if (place === "headers") return !this.leeway.headers.includes(name as string);
    if (place !== "query" || this.path.length > 2) return false;
    if (this.leeway.isFormat1 && FORMAT_1_KEYS.test(name as string))
      return recorded === undefined || recorded === "[REDACTED]";
    const [placeholder] = sent === undefined && typeof recorded === "string" ? placeholdersIn(recorded) : [];
    return placeholder !== undefined && placeholder.text === recorded && placeholder.kind !== "data";
  }
}

/** The name of the field that holds a value, or its list. */
export function fieldOf(path: Path): string {
  return path.findLast((step) => typeof step === "string") ?? "";
}

import { answeredCall } from "../conversation/conversation.js";
import { numberPlaceholderFor, placeholdersIn } from "../core/placeholder.js";
import type { ConversationLayout } from "../protocols/conversation-layout.js";
import { isObject, type JsonObject } from "../support/json.js";
import { digitsOf } from "../support/json-number.js";
import { parseJson } from "../support/json-text.js";
import type { Binder } from "./binder.js";
import type { Path } from "./ignore.js";
import { pathsOf } from "./normal-form.js";
import type { Templates } from "./template.js";

/** Return false to stop the comparison. A recorded text comes with its variables filled in, as far as they could be. */
export type OnDifference = (path: Path, recorded: unknown, sent: unknown) => boolean;

export interface Leeway {
  readonly layout: ConversationLayout | undefined;
  readonly isFormat1: boolean;
  readonly templates: () => Templates;
  readonly binder: Binder;
}

/** Format 1 took these for keys, whatever they held. */
const FORMAT_1_KEYS = /^(?:key|token|sig|signature|secret|password)$/i;

export const withUnixLines = (text: string): string => text.replaceAll("\r\n", "\n");

function exactValue(json: string): unknown {
  try {
    return parseJson(json).exact;
  } catch {
    return undefined;
  }
}

/** One walk through the normal forms of a recorded request and a sent one. Nothing is looked into unless it differs. */
export class Comparison {
  isReordered = false;
  /** What the request has for each id of a tool call, where that is another. */
  private readonly renamed = new Map<unknown, unknown>();
  private readonly path: (string | number)[] = [];

  constructor(
    private readonly leeway: Leeway,
    private report: OnDifference,
  ) {}

  get hasRenamedCalls(): boolean {
    return this.renamed.size > 0;
  }

  /** Returns false if it was stopped. */
  walk(recorded: unknown, sent: unknown, holder?: JsonObject): boolean {
    if (Array.isArray(recorded) && Array.isArray(sent)) return this.walkItems(recorded, sent);
    if (isObject(recorded) && isObject(sent)) return this.walkFields(recorded, sent);
    if (this.isMoved(recorded, sent)) return true;
    const isSameId = holder && this.compareIds(recorded, sent, holder);
    if (isSameId !== undefined) return isSameId || this.report(this.path, recorded, sent);
    if (recorded === sent || this.isUncountedKey(recorded, sent)) return true;
    if (typeof recorded !== "string" || typeof sent !== "string")
      return this.bindsNumber(recorded, sent) || this.report(this.path, recorded, sent);
    const filled = this.bind(recorded, sent, fieldOf(this.path));
    return filled === true || this.isRespelled(recorded, sent) || this.report(this.path, filled, sent);
  }

  private descend(step: string | number, recorded: unknown, sent: unknown, holder?: JsonObject): boolean {
    if (recorded === sent && (this.renamed.size === 0 || !(isObject(sent) || this.renamed.has(sent))))
      return true;
    this.path.push(step);
    const goesOn = this.walk(recorded, sent, holder);
    this.path.pop();
    return goesOn;
  }

  private isMoved(recorded: unknown, sent: unknown): boolean {
    if (typeof recorded !== "string" || typeof sent !== "string" || recorded === sent) return false;
    const { binder, templates } = this.leeway;
    return binder.moves !== undefined && templates().isMoved(recorded, sent, binder.moves);
  }

  private bind(recorded: string, sent: string, field: unknown): true | string {
    return this.leeway.binder.bind(this.leeway.templates().of(recorded, field), sent);
  }

  /** A call may have any id, and its result must then name that one. `undefined` if these are not such ids. */
  private compareIds(recorded: unknown, sent: unknown, holder: JsonObject): boolean | undefined {
    const { layout } = this.leeway;
    if (!layout || this.path.length < 4) return undefined;
    const namesCall = pathsOf(layout.resultIds).covering(this.path) !== undefined;
    if (pathsOf(layout.clientIds).covering(this.path) && !(namesCall && answeredCall(holder, layout))) {
      if (recorded === sent) this.renamed.delete(recorded);
      else if (recorded !== undefined && sent !== undefined) this.renamed.set(recorded, sent);
      // Another placeholder or mask may hold the same value.
      if (typeof recorded === "string" && typeof sent === "string") this.bind(recorded, sent, "");
      return (recorded !== undefined && sent !== undefined) || layout.hasOptionalIds === true;
    }
    if (!namesCall) return undefined;
    return this.renamed.has(recorded)
      ? this.renamed.get(recorded) === sent
      : layout.hasOptionalIds || undefined;
  }

  /** Whether two texts differ only in their line ends or, if they are JSON, in how that is written. */
  private isRespelled(recorded: string, sent: string): boolean {
    const { layout } = this.leeway;
    const field = fieldOf(this.path);
    if (layout?.jsonTexts?.includes(field)) {
      const [one, other] = [recorded, sent].map((json) => exactValue(json || "{}"));
      if (one !== undefined && other !== undefined) return this.tries(() => this.descend("", one, other));
    }
    if (!layout || !(recorded.includes("\r\n") || sent.includes("\r\n"))) return false;
    // In a setting, such as a stop sequence, they are not the same.
    if (![layout.messages, ...layout.system, ...layout.tools].includes(this.path[1] as string)) return false;
    const [one, other] = [withUnixLines(recorded), withUnixLines(sent)];
    return one === other || this.bind(one, other, field) === true;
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

  /** Whether something matches. If it does not, nothing that it bound is kept. */
  private tries(match: () => boolean): boolean {
    const { binder } = this.leeway;
    const { report } = this;
    const before = binder.bindings.size;
    this.report = () => false;
    const isMatch = match();
    this.report = report;
    if (!isMatch && binder.bindings.size > before)
      binder.bindings = new Map([...binder.bindings].slice(0, before));
    return isMatch;
  }

  private walkItems(recorded: readonly unknown[], sent: readonly unknown[]): boolean {
    const { layout } = this.leeway;
    let items = sent;
    let runEnd = 0;
    for (let index = 0; index < Math.max(recorded.length, sent.length); index++) {
      if (index >= runEnd && this.sentCallFor(recorded[index]) !== answeredCall(items[index], layout)) {
        for (runEnd = index; answeredCall(recorded[runEnd], layout) !== undefined; ) runEnd++;
        items = this.inRecordedOrder(recorded.slice(index, runEnd), items, index);
      }
      if (!this.descend(index, recorded[index], items[index])) return false;
    }
    return true;
  }

  /** The call that a recorded result answers, as the request names it. */
  private sentCallFor(result: unknown): unknown {
    const call = answeredCall(result, this.leeway.layout);
    return call && (this.renamed.get(call) ?? this.leeway.binder.bindings.get(call)?.value ?? call);
  }

  /** Tools that ran side by side may finish in any order. */
  private inRecordedOrder(
    run: readonly unknown[],
    sent: readonly unknown[],
    from: number,
  ): readonly unknown[] {
    const spare = sent.slice(from, from + run.length);
    const calls: unknown[] = spare.map((result) => answeredCall(result, this.leeway.layout));
    const ordered: unknown[] = [];
    for (const result of run) {
      const at = calls.indexOf(this.sentCallFor(result));
      if (at === -1) return sent;
      calls[at] = undefined;
      ordered.push(spare[at]);
    }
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
        if (!this.descend(name, recorded[name], sent[name], recorded)) return false;
        continue;
      }
      spare ??= extraNames();
      if (!this.walkRenamed(name, recorded, sent, spare)) return false;
    }
    if (!spare && shared === Object.keys(sent).length) return true;
    for (const name of spare ?? extraNames())
      if (!this.descend(name, undefined, sent[name], recorded)) return false;
    return true;
  }

  /** A field's name can hold a variable too. Format 1 numbered the names that redaction made the same. */
  private walkRenamed(name: string, recorded: JsonObject, sent: JsonObject, spare: Set<string>): boolean {
    const value = recorded[name];
    const text = name.replace(/(?<=\])#\d+$/, "");
    const hasVariables = spare.size > 0 && this.leeway.templates().of(text, "").variables.length > 0;
    const isNamed = (other: string): boolean => this.bind(text, other, "") === true;
    for (const other of hasVariables ? spare : []) {
      if (this.tries(() => isNamed(other) && this.descend(name, value, sent[other])))
        return spare.delete(other);
    }
    const other = hasVariables ? [...spare].find(isNamed) : undefined;
    if (other !== undefined) spare.delete(other);
    return this.descend(name, value, other === undefined ? undefined : sent[other], recorded);
  }

  /** A key that only one side has in its query. */
  private isUncountedKey(recorded: unknown, sent: unknown): boolean {
    const [place, name] = this.path;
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

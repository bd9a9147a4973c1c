import { checkOf, type Placeholder } from "../core/placeholder.js";
import { stringsIn } from "../core/strings-in.js";
import { dayPattern, daysMeantBy } from "../surroundings/days.js";
import {
  type FolderKind,
  foldersAlong,
  homeOf,
  MKDTEMP_END,
  statedFolders,
} from "../surroundings/folders.js";
import type { Surroundings } from "../surroundings/surroundings.js";
import type { Comparable } from "./comparable.js";
import { runDetailPattern } from "./incidental.js";
import type { Mask, Template, Variable } from "./template.js";

/** What a request has in a variable's place. */
export interface Binding {
  readonly variable: Variable;
  readonly value: string;
}

/** The request that variables are bound to. */
export class SentRequest {
  private readonly stated: string[] = [];
  private unread: Iterator<string> | undefined;

  constructor(
    readonly request: Comparable,
    readonly here: Surroundings,
    /** Whether it asks a model, in a format whose fields we know. */
    readonly isKnownFormat: boolean,
    readonly format?: string,
  ) {}

  /** The server's own folders, and then those that the request states. It is read only as far as need be. */
  *folders(kind: Exclude<FolderKind, "temp">): Generator<string> {
    yield* this.here[kind];
    if (kind === "tempRoot") return;
    for (let index = 0; index < this.stated.length || this.readOn(); index++) {
      const stated = this.stated[index] as string;
      const folder = kind === "home" ? homeOf(stated) : stated;
      if (folder) yield folder;
    }
  }

  private readOn(): boolean {
    this.unread ??= stringsIn(this.request.body);
    for (let next = this.unread.next(); !next.done; next = this.unread.next()) {
      const folders = statedFolders(next.value);
      for (const folder of folders) this.stated.push(folder);
      if (folders.length > 0) return true;
    }
    return false;
  }
}

/** Another credential is one token, or one PEM block. Anything more could swallow a part of the prompt. */
const CREDENTIAL = /^(?:[\w.~+/=:%@!#$*^-]*|-----BEGIN [A-Z ]+-----[\w\s+/=\\:,-]+-----END [A-Z ]+-----\s?)$/;
const LONGEST_SECRET = 64 * 1024;
/** How many values may be tried for one text, beyond a few for each variable. */
const MOST_TRIES = 2000;

/** On long texts, comparing a slice is many times faster than startsWith. */
const standsAt = (text: string, part: string, at: number): boolean =>
  text.slice(at, at + part.length) === part;

export function hasCheck({ check }: Placeholder, value: string): boolean {
  return check !== "" && checkOf(value).startsWith(check);
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | undefined {
  const [found] = text.slice(at, at + 1000).matchAll(pattern);
  return found?.index === 0 ? found : undefined;
}

/** Binds the variables of one cassette to one request. */
export class Binder {
  /** By each variable's text. One that the request has unchanged is not among them. */
  bindings = new Map<string, Binding>();
  /** The variable that each value was last bound to. */
  private readonly holders = new Map<string, string>();
  private maskedIn: { text: string; ends: Map<number, number[]> } | undefined;

  constructor(
    private readonly sent: SentRequest,
    private readonly masks: readonly Mask[],
    private readonly daysOfRecording: () => readonly string[],
  ) {}

  /** Binds a template so that it gives `text`. If none does, returns the template as filled in as far as it got. */
  bind({ literals, variables }: Template, text: string): true | string {
    const stack: { start: number; values: Iterator<string>; value: string; isNew: boolean }[] = [];
    let furthest: string[] = [];
    const noteFailure = (unbound: number): void => {
      const depth = stack.length - unbound;
      if (depth > furthest.length) furthest = stack.slice(0, depth).map(({ value }) => value);
    };
    const enter = (start: number): void => {
      const index = stack.length;
      const next = index + 1 === variables.length ? undefined : literals[index + 1];
      const end = text.length - (literals.at(-1) as string).length;
      const values = this.valuesOf(variables[index] as Variable, text, start, next ?? end);
      stack.push({ start, values, value: "", isNew: false });
    };
    const [first = ""] = literals;
    if (variables.length > 0 && standsAt(text, first, 0)) enter(first.length);
    for (let tries = MOST_TRIES + variables.length * 4; stack.length > 0; ) {
      const index = stack.length - 1;
      const step = stack[index] as (typeof stack)[number];
      const variable = variables[index] as Variable;
      if (step.isNew) this.bindings.delete(variable.text);
      const { done, value } = tries > 0 ? step.values.next() : { done: true, value: "" };
      if (done) {
        noteFailure(step.value ? 0 : 1);
        stack.pop();
        continue;
      }
      step.value = value;
      step.isNew = value !== variable.text && !this.bindings.has(variable.text);
      if (step.isNew) {
        this.bindings.set(variable.text, { variable, value });
        this.holders.set(value, variable.text);
      }
      const literal = literals[index + 1] as string;
      const end = step.start + value.length + literal.length;
      const isLast = index + 1 === variables.length;
      tries--;
      if (!standsAt(text, literal, step.start + value.length) || (isLast && end !== text.length))
        noteFailure(0);
      else if (isLast) return true;
      else enter(end);
    }
    const values = new Map(furthest.map((value, index) => [variables[index]?.text, value]));
    const filled = variables.map(
      ({ text: name }) => values.get(name) ?? this.bindings.get(name)?.value ?? name,
    );
    return literals.map((literal, index) => literal + (filled[index] ?? "")).join("");
  }

  /** What `text` has at `start` that may take a variable's place. `until` is the literal after it, or where it must end. */
  private *valuesOf(
    variable: Variable,
    text: string,
    start: number,
    until: string | number,
  ): Generator<string> {
    const bound = this.bindings.get(variable.text)?.value;
    if (bound !== undefined && standsAt(text, bound, start)) yield bound;
    if (standsAt(text, variable.text, start)) yield variable.text;
    if (variable.type === "mask") return yield* this.maskedAt(text, start);
    if (variable.type === "run detail") return yield* matchAt(runDetailPattern(), text, start) ?? [];
    // Format 1's placeholders all look alike, whatever they stand for.
    if (bound !== undefined && (variable.type !== "placeholder" || variable.placeholder.check)) return;
    if (variable.type === "placeholder") yield* secretsAt(variable.placeholder, text, start, until);
    else if (variable.type === "day") yield* this.todayAt(variable.text, text, start);
    else for (const kind of variable.kinds) yield* this.foldersAt(kind, variable.text, text, start);
  }

  private maskedAt(text: string, start: number): string[] {
    if (this.maskedIn?.text !== text) {
      const ends = new Map<number, number[]>();
      for (const [from, to] of this.masks.flatMap((mask) => mask.spans(text)))
        ends.set(from, [...(ends.get(from) ?? []), to]);
      this.maskedIn = { text, ends };
    }
    return this.maskedIn.ends.get(start)?.map((end) => text.slice(start, end)) ?? [];
  }

  private *todayAt(recorded: string, text: string, start: number): Generator<string> {
    const isOneOf = (day: string, days: readonly string[]): boolean =>
      daysMeantBy(day).some((meant) => days.includes(meant));
    const day = matchAt(dayPattern(), text, start)?.[0];
    if (day && isOneOf(day, this.sent.here.days()) && isOneOf(recorded, this.daysOfRecording())) yield day;
  }

  private *foldersAt(kind: FolderKind, recorded: string, text: string, start: number): Generator<string> {
    if (kind !== "temp") {
      for (const folder of this.sent.folders(kind)) {
        if (standsAt(text, folder, start)) yield folder;
        else if (standsAt(text, folder.replaceAll("\\", "\\\\"), start))
          yield folder.replaceAll("\\", "\\\\");
      }
      return;
    }
    const { here } = this.sent;
    const found = matchAt(here.tempPaths, text, start);
    // Two temp folders that were recorded are two now.
    const isTaken = (path: string): boolean =>
      this.bindings.get(this.holders.get(path) ?? "")?.value === path;
    for (const path of found ? foldersAlong(found) : []) {
      const isSameButForItsEnd = path.slice(0, -6) === recorded.slice(0, -6) && MKDTEMP_END.test(path);
      if ((isSameButForItsEnd || here.isTemp(path)) && !isTaken(path)) yield path;
    }
  }
}

/** A value with the placeholder's check comes first, as it is the very one that was recorded. */
function* secretsAt(
  placeholder: Placeholder,
  text: string,
  start: number,
  until: string | number,
): Generator<string> {
  const { kind, hasSpace } = placeholder;
  const rest = text.slice(start, kind === "unknown" ? undefined : start + LONGEST_SECRET);
  const space = hasSpace ? -1 : rest.search(/\s/);
  const longest = space === -1 ? rest.length : space;
  const ends = typeof until === "number" ? [until - start] : [];
  if (typeof until === "string") {
    const reach = rest.slice(0, longest + until.length);
    for (let end = reach.indexOf(until); end !== -1 && ends.length < MOST_TRIES; ) {
      ends.push(end);
      end = end < longest ? reach.indexOf(until, end + 1) : -1;
    }
  }
  const values = ends.filter((end) => end >= 0 && end <= longest).map((end) => rest.slice(0, end));
  if (kind === "unknown") return yield* values.slice(0, 1);
  for (const value of values) if (value && hasCheck(placeholder, value)) yield value;
  if (kind === "credential")
    yield* values.filter((value) => CREDENTIAL.test(value) || (value === text && /^[!-~]+$/.test(value)));
}

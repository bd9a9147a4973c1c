import { standInFor } from "../core/placeholder.js";
import { matchesIn } from "../support/matches.js";
import { daysMeantBy } from "../surroundings/days.js";
import { shellQuoted } from "../surroundings/folder-edits.js";
import {
  type FolderKind,
  foldersAlong,
  isOfSameMake,
  isWindowsPath,
  withForwardSlashes,
} from "../surroundings/folders.js";
import { todayPattern } from "../surroundings/patterns.js";
import { secretsAt } from "./secret-values.js";
import type { SentRequest } from "./sent-request.js";
import type { Mask, Moves, Template, Variable } from "./template.js";

/** What a request has in a variable's place. */
export interface Binding {
  readonly variable: Variable;
  readonly value: string;
}

/** A stretch of the sent text that may take a variable's place, and the value that it spells. */
type Choice = readonly [stretch: string, value: string];

/** How many values may be tried for one text, beyond a few for each variable. */
const MOST_TRIES = 2000;

/** On long texts, comparing a slice is many times faster than startsWith. */
const standsAt = (text: string, part: string, at: number): boolean =>
  text.slice(at, at + part.length) === part;

/** Binds the variables of one recording to one request. */
export class Binder {
  /** By each variable's text. One that the request has unchanged is not among them. */
  bindings = new Map<string, Binding>();
  /** The variable that each value was last bound to. */
  private readonly holders = new Map<string, string>();
  /** Where each pattern is found in the text that is being bound, as the end for each start. */
  private found = { text: "", spans: new Map<unknown, Map<number, number>>() };
  private knownMoves: { bindings: unknown; size: number; moves: Moves | undefined } | undefined;

  constructor(
    private readonly sent: SentRequest,
    private readonly masks: readonly Mask[],
    private readonly daysOfRecording: () => readonly string[],
  ) {}

  /** Unset while no folder is bound. */
  get moves(): Moves | undefined {
    const { bindings } = this;
    if (this.knownMoves?.bindings !== bindings || this.knownMoves.size !== bindings.size) {
      const bound = [...bindings.values()].filter(({ variable }) => variable.type === "folder");
      const pairs = bound.map(({ variable, value }) => [variable.text, value] as const);
      const moves = pairs.length > 0 ? { folders: new Map(pairs), name: pairs.flat().join("\0") } : undefined;
      this.knownMoves = { bindings, size: bindings.size, moves };
    }
    return this.knownMoves.moves;
  }

  /** Binds a template so that it gives `text`. If none does, returns the template as filled in as far as it got. */
  bind(template: Template, text: string): true | string {
    const filled = this.search(template, text);
    return filled === true || this.bindsOnAnotherSystem(template, text) || filled;
  }

  /** Between Windows and another system, the separators below a folder differ as well as the folder. */
  private bindsOnAnotherSystem({ literals, variables }: Template, text: string): boolean {
    const folders = variables.filter(isFolder);
    if (folders.length === 0 || !(text.includes("\\") || folders.some((one) => isWindowsPath(one.text))))
      return false;
    const before = new Map(this.bindings);
    const flat = { literals: literals.map(withForwardSlashes), variables };
    const isOnWindows = ({ text: folder }: Variable): boolean =>
      isWindowsPath(folder) || isWindowsPath(this.bindings.get(folder)?.value ?? "");
    if (this.search(flat, withForwardSlashes(text)) === true && folders.some(isOnWindows)) return true;
    this.bindings = before;
    return false;
  }

  private search({ literals, variables }: Template, text: string): true | string {
    const stack: { start: number; choices: Iterator<Choice>; value: string; isNew: boolean }[] = [];
    let furthest: string[] = [];
    const noteFailure = (unbound: number): void => {
      const depth = stack.length - unbound;
      if (depth > furthest.length) furthest = stack.slice(0, depth).map(({ value }) => value);
    };
    const enter = (start: number): void => {
      const index = stack.length;
      const next = index + 1 === variables.length ? undefined : literals[index + 1];
      const end = text.length - (literals.at(-1) as string).length;
      const choices = this.choicesFor(variables[index] as Variable, text, start, next ?? end);
      stack.push({ start, choices, value: "", isNew: false });
    };
    const [first = ""] = literals;
    if (variables.length > 0 && standsAt(text, first, 0)) enter(first.length);
    for (let tries = MOST_TRIES + variables.length * 4; stack.length > 0; tries--) {
      const index = stack.length - 1;
      const step = stack[index] as (typeof stack)[number];
      const variable = variables[index] as Variable;
      if (step.isNew) this.bindings.delete(variable.text);
      const choice: Choice | undefined = tries > 0 ? step.choices.next().value : undefined;
      if (!choice) {
        noteFailure(step.value ? 0 : 1);
        stack.pop();
        continue;
      }
      const [stretch, value] = choice;
      step.value = value;
      step.isNew = value !== variable.text && !this.bindings.has(variable.text);
      if (step.isNew) {
        this.bindings.set(variable.text, { variable, value });
        this.holders.set(value, variable.text);
      }
      const literal = literals[index + 1] as string;
      const end = step.start + stretch.length + literal.length;
      const isLast = index + 1 === variables.length;
      if (!standsAt(text, literal, step.start + stretch.length) || (isLast && end !== text.length))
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

  private *choicesFor(
    variable: Variable,
    text: string,
    start: number,
    until: string | number,
  ): Generator<Choice> {
    for (const value of this.valuesOf(variable, text, start, until)) {
      if (standsAt(text, value, start)) yield [value, value];
      else if (isFolder(variable)) {
        // The client sends an answer back with the folder as we wrote it there.
        const spellings = [withForwardSlashes(value), shellQuoted(value), encodeURI(value.toWellFormed())];
        const stretch = spellings.find((one) => standsAt(text, one, start));
        if (stretch) yield [stretch, value];
      }
    }
  }

  /** `until` is the literal after the variable, or where it must end. */
  private *valuesOf(
    variable: Variable,
    text: string,
    start: number,
    until: string | number,
  ): Generator<string> {
    const bound = this.bindings.get(variable.text)?.value;
    if (bound !== undefined) yield bound;
    yield variable.text;
    switch (variable.type) {
      case "mask":
        return yield* this.maskedAt(text, start);
      case "run detail": {
        const { pattern, isFolder, agrees } = variable.detail;
        if (bound !== undefined && isFolder) return;
        return yield* this.matchesAt(pattern, text, start).filter(
          (value) => agrees?.(variable.text, value) ?? true,
        );
      }
      case "placeholder":
        // Format 1's placeholders all look alike, whatever they stand for.
        if (bound !== undefined && variable.placeholder.check) yield standInFor(variable.placeholder);
        else yield* secretsAt(variable.placeholder, text, start, until);
        return yield* this.maskedAt(text, start);
      case "day":
        return yield* this.matchesAt(todayPattern(), text, start).filter(
          (day) => isOneOf(day, this.sent.here.days()) && isOneOf(variable.text, this.daysOfRecording()),
        );
      case "folder":
        for (const kind of bound === undefined ? variable.kinds : [])
          yield* this.foldersAt(kind, variable.text, text, start);
    }
  }

  private maskedAt(text: string, start: number): string[] {
    return this.masks.flatMap((mask) => this.stretchesAt(mask, text, start, () => mask.spans(text)));
  }

  private matchesAt(pattern: RegExp, text: string, start: number): string[] {
    return this.stretchesAt(pattern, text, start, () =>
      matchesIn(text, pattern).map(({ 0: found, index }) => [index, index + found.length]),
    );
  }

  /** A text is searched once for each pattern, however many of its variables ask. */
  private stretchesAt(pattern: unknown, text: string, start: number, find: Mask["spans"]): string[] {
    if (this.found.text !== text) this.found = { text, spans: new Map() };
    let ends = this.found.spans.get(pattern);
    if (!ends) {
      ends = new Map(find(text));
      this.found.spans.set(pattern, ends);
    }
    return ends.has(start) ? [text.slice(start, ends.get(start))] : [];
  }

  private *foldersAt(kind: FolderKind, recorded: string, text: string, start: number): Generator<string> {
    if (kind !== "temp") return yield* this.sent.folders(kind);
    const [found] = matchesIn(text.slice(start, start + 1000), this.sent.here.tempPaths);
    // Two temp folders that were recorded are two now.
    const isTaken = (path: string): boolean =>
      this.bindings.get(this.holders.get(path) ?? "")?.value === path;
    for (const path of found?.index === 0 ? foldersAlong(found) : []) {
      const folder = isWindowsPath(path) ? path.replaceAll("/", "\\") : path;
      if (isOfSameMake(recorded, path) && !isTaken(folder)) yield folder;
    }
  }
}

export function isFolder(variable: Variable): boolean {
  return variable.type === "folder" || (variable.type === "run detail" && variable.detail.isFolder === true);
}

function isOneOf(day: string, days: readonly string[]): boolean {
  return daysMeantBy(day).some((meant) => days.includes(meant));
}

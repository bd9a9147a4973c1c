import { answeredCall, conversationIn } from "../cassettes/conversation.js";
import { Groups } from "../core/groups.js";
import { isObject } from "../core/json.js";
import { checkOf } from "../core/placeholder.js";
import { inSlices } from "../core/slices.js";
import { type Comparable, isStreamSetting, recordedForm } from "./comparable.js";
import { fieldOf } from "./comparison.js";
import type { Path } from "./ignore.js";
import type { Matcher, Recorded } from "./matcher.js";
import type { Template, Templates } from "./template.js";

/** Comparing this many files costs less than telling them apart. */
const FEW = 3;
/** More than this are told apart in slices, so that other requests are not held up. */
const MANY = 200;
const FILES_AT_ONCE = 16;
const FILES_SAMPLED = 4;
const PATHS_TRIED = 12;
const WORD = /[\p{L}\p{N}]+/gu;
const CHECK_LENGTHS = [2, 3, 4, 5, 6, 7, 8];

/** Where a request in one format may differ from a file that it matches. */
interface Leeway {
  templatesOf(file: Recorded): Templates;
  mayIgnore(path: Path): boolean;
}

function valueAt(value: unknown, path: Path): unknown {
  return path.reduce((inner, step) => (inner as Record<string, unknown> | null | undefined)?.[step], value);
}

/** Where the values under a field differ, latest first, as conversations differ most at their ends. */
function* differingPaths(one: unknown, other: unknown, path: Path): Generator<Path> {
  if (one === other) return;
  if (Array.isArray(one) && Array.isArray(other)) {
    for (let index = one.length - 1; index >= 0; index--)
      yield* differingPaths(one[index], other[index], [...path, index]);
  } else if (isObject(one) && isObject(other)) {
    for (const name of Object.keys(one)) yield* differingPaths(one[name], other[name], [...path, name]);
  } else if (one !== undefined && typeof one !== "object") yield path;
}

/** Whether a path leads through one of several tool results, which a request may have in another place. */
function isMovable(request: Comparable, path: Path): boolean {
  return path.some((step, depth) => {
    if (typeof step !== "number") return false;
    const list = valueAt(request, path.slice(0, depth)) as unknown[];
    const isResult = (index: number): boolean => answeredCall(list[index]) !== undefined;
    return isResult(step) && (isResult(step - 1) || isResult(step + 1));
  });
}

/** The words that touch no variable, and so stand in every text that matches. */
function wholeWords({ literals }: Template): string[] {
  return literals.flatMap((literal, index) => {
    const words =
      ` ${index > 0 ? "x" : ""}${literal}${index < literals.length - 1 ? "x" : ""} `.match(WORD) ?? [];
    return words.slice(index > 0 ? 1 : 0, index < literals.length - 1 ? -1 : undefined);
  });
}

/** A fork in the tree. Each file below it is filed under one key that every request that matches it has too. */
class Fork<File extends Recorded> {
  readonly branches = new Map<string, Node<File>>();
  /** The files with no such key. */
  rest: Node<File> | undefined;
  private hasWords = false;
  /** The text just before and after each kind of data placeholder, by which its value is found in a request. */
  private readonly frames = new Map<string, readonly [before: string, after: string]>();

  constructor(private readonly path: Path) {}

  keysOfRecorded(file: File, leeway: Leeway): string[] {
    const value = valueAt(recordedForm(file), this.path);
    if (value === undefined || typeof value === "object" || isMovable(recordedForm(file), this.path))
      return [];
    const templates = leeway.templatesOf(file);
    if (this.path.some((step) => typeof step === "string" && templates.of(step, "").variables.length > 0))
      return [];
    const template = typeof value === "string" ? templates.of(value, fieldOf(this.path)) : undefined;
    if (!template?.variables.length) return [String(value)];
    this.hasWords = true;
    return [...wholeWords(template), ...this.checksIn(template)];
  }

  keysOfSent(request: Comparable): Set<string> {
    const value = valueAt(request, this.path);
    if (typeof value !== "string") return new Set(typeof value === "object" ? [] : [String(value)]);
    const keys = new Set(this.hasWords ? value.match(WORD) : []).add(value);
    for (const [before, after] of this.frames.values()) {
      for (const token of value.split(/\s/)) {
        if (!token.startsWith(before) || !token.endsWith(after)) continue;
        const secret = token.slice(before.length, token.length - after.length);
        const check = /^\[REDACTED:data:(\w+)\]$/.exec(secret)?.[1] ?? checkOf(secret);
        for (const length of CHECK_LENGTHS) keys.add(`#${check.slice(0, length)}`);
      }
    }
    return keys;
  }

  private checksIn({ literals, variables }: Template): string[] {
    return variables.flatMap((variable, index) => {
      if (
        variable.type !== "placeholder" ||
        variable.placeholder.kind !== "data" ||
        variable.placeholder.hasSpace
      )
        return [];
      const earlier = (literals[index] as string).split(/\s/);
      const later = (literals[index + 1] as string).split(/\s/, 2);
      // Another variable in the same run of characters would hide where this one ends.
      if ((index > 0 && earlier.length === 1) || (index + 1 < variables.length && later.length === 1))
        return [];
      const frame = [earlier.at(-1) as string, later[0] as string] as const;
      if (this.frames.size >= PATHS_TRIED && !this.frames.has(frame.join(" "))) return [];
      this.frames.set(frame.join(" "), frame);
      return `#${variable.placeholder.check}`;
    });
  }
}

/** Some files, which are told apart when a request first reaches them. */
class Node<File extends Recorded> {
  private fork: Fork<File> | null | undefined;
  private growing: Promise<void> | undefined;

  constructor(readonly files: File[] = []) {}

  /** Adds a promise to `waits` where many files must be told apart first. */
  collect(request: Comparable, leeway: Leeway, found: File[], waits: Promise<void>[]): void {
    if (this.fork === undefined && this.files.length > MANY) {
      this.growing ??= inSlices(this.grow(leeway), () => {}).finally(() => {
        this.growing = undefined;
      });
      waits.push(this.growing);
      return;
    }
    if (this.fork === undefined) Array.from(this.grow(leeway));
    if (!this.fork) {
      for (const file of this.files) found.push(file);
      return;
    }
    for (const key of this.fork.keysOfSent(request))
      this.fork.branches.get(key)?.collect(request, leeway, found, waits);
    this.fork.rest?.collect(request, leeway, found, waits);
  }

  /** Finds the best fork. It yields wherever it can be interrupted. */
  private *grow(leeway: Leeway): Generator<void> {
    let best: Fork<File> | null = null;
    let least = this.files.length * 0.95;
    for (const path of this.files.length > FEW ? this.pathsToTry(leeway) : []) {
      const fork = yield* this.forkAt(path, leeway);
      let largest = 0;
      for (const { files } of fork.branches.values()) largest = Math.max(largest, files.length);
      const left = largest + (fork.rest?.files.length ?? 0);
      if (left < least) [best, least] = [fork, left];
      if (least <= this.files.length / 2) break;
    }
    this.fork = best;
  }

  private *pathsToTry(leeway: Leeway): Generator<Path> {
    const tried = new Set<string>();
    const sample = (number: number): Comparable =>
      recordedForm(this.files[Math.floor(((this.files.length - 1) * number) / FILES_SAMPLED)] as File);
    for (let number = 0; number <= FILES_SAMPLED; number++) {
      const one = sample(number);
      for (const path of differingPaths(one, sample(number === FILES_SAMPLED ? 0 : number + 1), [])) {
        if (tried.has(path.join()) || isStreamSetting(path, one) || leeway.mayIgnore(path)) continue;
        yield path;
        if (tried.add(path.join()).size >= PATHS_TRIED * (number + 1)) break;
      }
    }
  }

  /** Each file goes under the rarest of its keys. */
  private *forkAt(path: Path, leeway: Leeway): Generator<void, Fork<File>> {
    const fork = new Fork<File>(path);
    const keysByFile: string[][] = [];
    const counts = new Map<string, number>();
    for (const file of this.files) {
      const keys = fork.keysOfRecorded(file, leeway);
      for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
      if (keysByFile.push(keys) % FILES_AT_ONCE === 0) yield;
    }
    for (const [index, file] of this.files.entries()) {
      let rarest: string | undefined;
      for (const key of keysByFile[index] as string[])
        if (rarest === undefined || (counts.get(key) as number) < (counts.get(rarest) as number))
          rarest = key;
      const node = (rarest === undefined ? fork.rest : fork.branches.get(rarest)) ?? new Node<File>();
      node.files.push(file);
      if (rarest === undefined) fork.rest = node;
      else fork.branches.set(rarest, node);
      if ((index + 1) % FILES_AT_ONCE === 0) yield;
    }
    return fork;
  }
}

interface Tree<File extends Recorded> {
  readonly root: Node<File>;
  /** The files that came after it was made. */
  readonly added: File[];
}

/**
 * Narrows the files down to the few that could match a request, and never leaves one out that does. A hash of the
 * request cannot, as variables stand anywhere in it. So this is a tree that looks only at the places where files differ.
 */
export class Candidates<File extends Recorded> {
  private readonly groups = new Groups<string, File>();
  /** By group, and then by the format of the requests that ask. */
  private readonly trees = new Map<string, Map<string | undefined, Tree<File>>>();

  constructor(private readonly matcher: Matcher) {}

  add(file: File): void {
    const group = this.groupOf(recordedForm(file));
    this.groups.add(group, file);
    for (const { root, added } of this.trees.get(group)?.values() ?? [])
      if (added.push(file) > FEW + Math.sqrt(root.files.length)) this.trees.delete(group);
  }

  remove(file: File): void {
    this.groups.remove(this.groupOf(recordedForm(file)), file);
  }

  /** Gives a promise if many files must be told apart first. Ask again once it resolves. */
  for(request: Comparable, format?: string): File[] | Promise<void> {
    const group = this.groupOf(request);
    const files = this.groups.get(group);
    if (!files) return [];
    const trees = this.trees.get(group) ?? new Map<string | undefined, Tree<File>>();
    const tree = trees.get(format) ?? { root: new Node([...files]), added: [] };
    this.trees.set(group, trees.set(format, tree));
    const leeway: Leeway = {
      templatesOf: (file) => this.matcher.templatesOf(file),
      mayIgnore: (path) => this.matcher.mayIgnore(path, format),
    };
    const found = [...tree.added];
    const waits: Promise<void>[] = [];
    tree.root.collect(request, leeway, found, waits);
    if (waits.length > 0) return Promise.all(waits).then(() => {});
    return found.filter((file) => files.has(file));
  }

  private groupOf({ provider, method, body }: Comparable): string {
    const conversation = conversationIn(body);
    return `${provider} ${method} ${this.matcher.countsItems ? conversation?.items.length : ""}`;
  }
}

import { answeredCall } from "../conversation/conversation.js";
import type { ConversationLayout } from "../protocols/conversation-layout.js";
import { Groups } from "../support/groups.js";
import { isObject } from "../support/json.js";
import { inSlices } from "../support/slices.js";
import type { Comparable } from "./comparable.js";
import { fieldOf, withUnixLines } from "./comparison.js";
import type { Path } from "./ignore.js";
import type { Matcher, Recorded } from "./matcher.js";
import { isStreamSetting, type NormalForm, pathsOf } from "./normal-form.js";
import type { SentRequest } from "./sent-request.js";
import type { Template } from "./template.js";

/** Comparing this many files costs less than telling them apart. */
const FEW = 3;
/** More than this are told apart in slices, so that other requests are not held up. */
const MANY = 200;
const FILES_AT_ONCE = 16;
const FILES_SAMPLED = 4;
const PATHS_TRIED = 12;
const WORD = /[\p{L}\p{N}]+/gu;

/** What decides where a request may differ from a file that it matches. */
interface Leeway {
  readonly matcher: Matcher;
  readonly layout: ConversationLayout | undefined;
}

/** Whether two normal forms that match may differ at a path, with no variable there. */
function mayDiffer(path: Path, { layout }: Leeway): boolean {
  return (
    isStreamSetting(path, layout) ||
    layout?.jsonTexts?.includes(fieldOf(path)) === true ||
    [layout?.clientIds, layout?.resultIds].some((ids) => pathsOf(ids).covering(path))
  );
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
function isMovable(request: Comparable, path: Path, layout: Leeway["layout"]): boolean {
  return path.some((step, depth) => {
    if (typeof step !== "number") return false;
    const list = valueAt(request, path.slice(0, depth)) as unknown[];
    const isResult = (index: number): boolean => answeredCall(list[index], layout) !== undefined;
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

  constructor(private readonly path: Path) {}

  keysOfRecorded(file: File, { matcher, layout }: Leeway): string[] {
    const request = matcher.forms.of(file).value;
    const value = valueAt(request, this.path);
    if (value === undefined || typeof value === "object" || isMovable(request, this.path, layout)) return [];
    const templates = matcher.templatesOf(file);
    if (this.path.some((step) => typeof step === "string" && templates.of(step, "").variables.length > 0))
      return [];
    const text = withUnixLines(String(value));
    const template = typeof value === "string" ? templates.of(text, fieldOf(this.path)) : undefined;
    if (!template?.variables.length) return [text];
    this.hasWords = true;
    return wholeWords(template);
  }

  keysOfSent(request: Comparable): Set<string> {
    const value = valueAt(request, this.path);
    if (typeof value === "object") return new Set();
    const text = withUnixLines(String(value));
    return new Set(this.hasWords ? text.match(WORD) : []).add(text);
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
      leeway.matcher.forms.of(
        this.files[Math.floor(((this.files.length - 1) * number) / FILES_SAMPLED)] as File,
      ).value;
    for (let number = 0; number <= FILES_SAMPLED; number++) {
      const one = sample(number);
      const paths: Path[] = [];
      for (const path of differingPaths(one, sample(number === FILES_SAMPLED ? 0 : number + 1), [])) {
        if (tried.has(path.join()) || mayDiffer(path, leeway)) continue;
        paths.push(path);
        if (tried.add(path.join()).size >= PATHS_TRIED * (number + 1)) break;
      }
      // A short text is the quickest to search for variables, and to cut into words.
      const lengthAt = (path: Path): number => String(valueAt(one, path)).length;
      yield* paths.sort((path, other) => lengthAt(path) - lengthAt(other));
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
  private readonly trees = new Map<string, Map<Leeway["layout"], Tree<File>>>();

  constructor(private readonly matcher: Matcher) {}

  add(file: File): void {
    const group = groupOf(this.matcher.forms.of(file));
    this.groups.add(group, file);
    for (const { root, added } of this.trees.get(group)?.values() ?? [])
      if (added.push(file) > FEW + Math.sqrt(root.files.length)) this.trees.delete(group);
  }

  remove(file: File): void {
    this.groups.remove(groupOf(this.matcher.forms.of(file)), file);
  }

  /** Gives a promise if many files must be told apart first. Ask again once it resolves. */
  for(sent: SentRequest): File[] | Promise<void> {
    const form = this.matcher.forms.of(sent);
    const layout = sent.operation.codec?.conversation;
    const group = groupOf(form);
    const files = this.groups.get(group);
    if (!files) return [];
    const trees = this.trees.get(group) ?? new Map<Leeway["layout"], Tree<File>>();
    const tree = trees.get(layout) ?? { root: new Node([...files]), added: [] };
    this.trees.set(group, trees.set(layout, tree));
    const found = [...tree.added];
    const waits: Promise<void>[] = [];
    tree.root.collect(form.value, { matcher: this.matcher, layout }, found, waits);
    if (waits.length > 0) return Promise.all(waits).then(() => {});
    return found.filter((file) => files.has(file));
  }
}

function groupOf({ value, length }: NormalForm): string {
  return `${value.provider} ${value.method} ${length}`;
}

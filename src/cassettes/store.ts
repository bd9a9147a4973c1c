import { join, resolve } from "node:path";
import { messageOf } from "../core/errors.js";
import { pathLabel } from "../core/files.js";
import { isObject } from "../core/json.js";
import { lazy } from "../core/lazy.js";
import { inSlices } from "../core/slices.js";
import { asLatin1, holdsMark, walkDifferences } from "./differences.js";
import { readCassette } from "./file.js";
import { WatchedFolder } from "./folder.js";
import { type Matcher, type NormalRequest, withoutStream } from "./matcher.js";
import { hintOf } from "./names.js";
import { requestKey } from "./request.js";
import type { Cassette } from "./schema.js";

/** What is kept of every file that has been read. A new one is made whenever the file changes. */
export interface Summary {
  /** Inside the cassette folder, with forward slashes. */
  readonly path: string;
  readonly key: () => string;
  readonly shape: NormalRequest;
  /** Whether it has a take that was not cut. */
  readonly isWhole: boolean;
}

/** A request to look up. Both are costly, so the holder makes them on demand, once. */
export interface Query {
  readonly key: string;
  readonly shape: NormalRequest;
}

export type Lookup =
  /** `convertible`: it differs only in whether it streams. */
  | { readonly kind: "match" | "convertible"; readonly file: Summary }
  | { readonly kind: "unreadable"; readonly problems: readonly string[] }
  | { readonly kind: "none" };

/** Up to this many files are all read at once, so that no name can mislead. Beyond it, names are tried first. */
const SMALL_FOLDER = 200;
const NONE: Lookup = { kind: "none" };

class Groups<Key, Item> extends Map<Key, Set<Item>> {
  add(key: Key, item: Item): void {
    this.set(key, (this.get(key) ?? new Set<Item>()).add(item));
  }

  remove(key: Key, item: Item): void {
    if (this.get(key)?.delete(item) && this.get(key)?.size === 0) this.delete(key);
  }
}

function folderOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

/** Every string that counts in a match, the names of fields included. */
function textsIn(shape: NormalRequest): Set<string> {
  const texts = new Set<string>();
  const visit = (value: unknown, field: string): void => {
    if (typeof value === "string") texts.add(field === "base64" ? asLatin1(value) : value);
    else if (Array.isArray(value)) for (const item of value) visit(item, field);
    else if (isObject(value)) {
      for (const name in value) {
        if (value[name] === undefined) continue;
        texts.add(name);
        visit(value[name], name);
      }
    }
  };
  const { body, ...rest } = shape.request;
  visit([rest, isObject(body) ? withoutStream(body) : body], "");
  return texts;
}

/** Finds the cassette for a request. Files are read on demand, and again when they change. */
export class CassetteStore {
  readonly root: string;
  /** Changes whenever a file does, so that a lookup can be remembered until then. */
  private changes = 0;
  private readonly folder: WatchedFolder;
  private readonly unread = new Set<string>();
  /** The files that a lookup must read before it may trust names: by hash, by subfolder, or "" for no hint. */
  private readonly unreadByHint = new Groups<string, string>();
  private readonly read = new Map<string, Summary>();
  private readonly unreadable = new Map<string, string>();
  private readonly byShape = new Groups<number, Summary>();
  /** These have no fingerprint to go by. Each has the texts that a match must hold too, shortest first. */
  private readonly redacted = new Map<Summary, string[]>();
  private readonly atStart: ReadonlySet<string>;
  private lastRead: { path: string; cassette: Cassette } | undefined;
  private scanning: Promise<void> | undefined;

  constructor(
    root: string,
    readonly matcher: Matcher,
    private readonly notify: (message: string) => void = () => {},
  ) {
    this.root = resolve(root);
    const changed = (path: string): void => {
      this.forget(path);
      this.unread.add(path);
      for (const hint of this.hintsOf(path)) this.unreadByHint.add(hint, path);
    };
    this.folder = new WatchedFolder(this.root, { changed, removed: (path) => this.forget(path) }, notify);
    this.atStart = new Set(this.unread);
  }

  /** Equal between two calls only if no file has changed. */
  revision(): number {
    this.folder.settle();
    return this.changes;
  }

  get size(): number {
    return this.unread.size + this.read.size + this.unreadable.size;
  }

  /** A path as the user would type it. */
  label(path = ""): string {
    return pathLabel(join(this.root, path));
  }

  existedAtStart(path: string): boolean {
    return this.atStart.has(path);
  }

  /** Waits only if every file must be read first. */
  find(query: Query, ownFolder: string): Lookup | Promise<Lookup> {
    this.folder.settle();
    if (this.size === 0) return NONE;
    if (this.unread.size === 0) return this.choose(query, ownFolder);
    const ownHint = `${ownFolder}/`;
    const eager = ["", ownHint].flatMap((hint) => [...(this.unreadByHint.get(hint) ?? [])]);
    if (this.size > SMALL_FOLDER && eager.length <= SMALL_FOLDER) {
      for (const path of [...eager, ...(this.unreadByHint.get(query.key) ?? [])]) this.index(path);
      const lookup = this.choose(query, ownFolder);
      if (lookup.kind === "match" && lookup.file.key() === query.key) return lookup;
    }
    return this.scan().then(() => this.choose(query, ownFolder));
  }

  /** Every readable file, by path. */
  async summaries(): Promise<Summary[]> {
    await this.scan();
    return [...this.read.keys()].sort().map((path) => this.read.get(path) as Summary);
  }

  /** What is wrong with each unreadable file. */
  async problems(): Promise<string[]> {
    await this.scan();
    return [...this.unreadable.values()];
  }

  /** The providers that have cassettes, going by names where they give one. */
  providers(): Set<string> {
    this.folder.settle();
    for (const path of [...(this.unreadByHint.get("") ?? [])]) this.index(path);
    const names = new Set([...this.read.values()].map(({ shape }) => shape.request.provider));
    for (const path of this.unread) names.add(hintOf(path)?.provider as string);
    return names;
  }

  /** Whether a file holds exactly this request, as far as is known without a scan. */
  hasKey(key: string): boolean {
    return this.unreadByHint.has(key) || [...this.read.values()].some((file) => file.key() === key);
  }

  /** The whole file. Takes are not kept here, as most files are read only for their request. */
  load(path: string): Cassette {
    return this.lastRead?.path === path
      ? this.lastRead.cassette
      : readCassette(join(this.root, path), this.label(path));
  }

  touch(path: string): void {
    this.folder.touch(path);
  }

  close(): void {
    this.folder.close();
    this.unread.clear();
  }

  private hintsOf(path: string): string[] {
    const key = hintOf(path)?.key ?? "";
    return path.includes("/") ? [key, `${folderOf(path)}/`] : [key];
  }

  private async scan(): Promise<void> {
    this.folder.settle();
    while (this.unread.size > 0) {
      this.scanning ??= inSlices(this.unread, (path) => this.index(path)).finally(() => {
        this.scanning = undefined;
      });
      await this.scanning;
    }
  }

  private markRead(path: string): boolean {
    if (!this.unread.delete(path)) return false;
    for (const hint of this.hintsOf(path)) this.unreadByHint.remove(hint, path);
    return true;
  }

  private index(path: string): void {
    if (!this.markRead(path)) return;
    try {
      const cassette = readCassette(join(this.root, path), "");
      const { request, takes } = cassette;
      const shape = this.matcher.shapeOf(request);
      const key = lazy(() => requestKey(request));
      const isWhole = takes.some(({ ending }) => ending !== "cut");
      const file = { path, key, shape, isWhole };
      this.lastRead = { path, cassette };
      this.read.set(path, file);
      const texts = [...textsIn(shape)];
      const intact = texts.filter((text) => !holdsMark(text));
      if (intact.length === texts.length) this.byShape.add(shape.fingerprint, file);
      else
        this.redacted.set(
          file,
          intact.sort((one, other) => one.length - other.length),
        );
    } catch (error) {
      const problem = `${this.label(path)}: ${messageOf(error)}`;
      this.unreadable.set(path, problem);
      this.notify(`unreadable cassette ${problem}`);
    }
  }

  private forget(path: string): void {
    this.changes++;
    this.markRead(path);
    this.unreadable.delete(path);
    if (this.lastRead?.path === path) this.lastRead = undefined;
    const file = this.read.get(path);
    if (!file) return;
    this.read.delete(path);
    this.redacted.delete(file);
    this.byShape.remove(file.shape.fingerprint, file);
  }

  private redactedLike(shape: NormalRequest): Summary[] {
    const files: Summary[] = [];
    if (this.redacted.size === 0) return files;
    const texts = textsIn(shape);
    for (const [file, intact] of this.redacted) if (intact.every((text) => texts.has(text))) files.push(file);
    return files;
  }

  private choose(query: Query, ownFolder: string): Lookup {
    const { shape } = query;
    const candidates = [...(this.byShape.get(shape.fingerprint) ?? []), ...this.redactedLike(shape)].filter(
      (file) => walkDifferences(file.shape.request, shape.request, isStreamSetting),
    );
    const isOwn = (path: string): boolean => ownFolder !== "" && folderOf(path) === ownFolder;
    const rank = (file: Summary): number =>
      (file.isWhole ? 0 : 4) + (isOwn(file.path) ? 0 : 2) + (file.key() === query.key ? 0 : 1);
    candidates.sort((one, other) => rank(one) - rank(other) || (one.path < other.path ? -1 : 1));
    const match = candidates.find(
      (file) => file.shape.stream === shape.stream && file.shape.streamOptions === shape.streamOptions,
    );
    if (this.unreadable.size > 0) {
      // A damaged file that is named for this request, or that may be its scope's own, could have been the answer.
      const couldWin = (path: string): boolean =>
        !match || hintOf(path)?.key === query.key || (!hintOf(path) && isOwn(path) && !isOwn(match.path));
      const problems = [...this.unreadable].flatMap(([path, problem]) => (couldWin(path) ? [problem] : []));
      if (problems.length > 0) return { kind: "unreadable", problems };
    }
    if (match) return { kind: "match", file: match };
    const file = candidates.find((other) => other.isWhole && other.shape.stream !== shape.stream);
    return file ? { kind: "convertible", file } : NONE;
  }
}

function isStreamSetting(path: readonly (string | number)[]): boolean {
  return path[0] === "body" && (path[1] === "stream" || path[1] === "stream_options");
}

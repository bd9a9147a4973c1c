import { join, relative, resolve, sep } from "node:path";
import { messageOf, TapeError } from "../core/errors.js";
import { pathLabel } from "../core/files.js";
import { Groups } from "../core/groups.js";
import { inSlices } from "../core/slices.js";
import type { Registry, Resolved } from "../providers/registry.js";
import { WatchedFolder } from "./folder.js";
import { hintOf } from "./names.js";
import { CassetteReader, MissingTurn } from "./reader.js";
import type { Cassette, Take } from "./schema.js";
import { folderOf, Summary } from "./summary.js";

export type { Summary };

/** Thrown when a file turns out, as its takes are read, to be changed or damaged. The store knows it by then. */
export class StaleCassette extends TapeError {}

export interface StoreListener {
  add(file: Summary): void;
  remove(file: Summary): void;
}

const NO_HINT = "";
const MANY_FRAMES = 5000;

/** The cassettes of a folder. A file's request is read when first needed, and its takes only when they are. */
export class CassetteStore {
  readonly root: string;
  /** Told of each file that is read, and of each that is out of date. */
  readonly listeners = new Set<StoreListener>();
  /** What is wrong with each file that was found to be damaged. */
  readonly unreadable = new Map<string, { readonly problem: string; readonly lacksTurn: boolean }>();
  private changes = 0;
  private readonly watched: WatchedFolder;
  private readonly reader = new CassetteReader();
  /** Apart from `reader`, which must forget only what the store does. */
  private readonly loader = new CassetteReader();
  private readonly unread = new Set<string>();
  /** Files by the hash in their names, and by their folders. Made on first use, as most starts need neither. */
  private groups: Groups<string, string> | undefined;
  private readonly read = new Map<string, Summary>();
  /** The files that `check` has not looked at. */
  private readonly unchecked = new Set<Summary>();
  private lastRead: { file: Summary; takes: Take[] } | undefined;
  /** Other requests are answered between the reading of a long take and its playing. */
  private lastLong: typeof this.lastRead;
  /** Each new scope asks for them. */
  private lastProviders: { revision: number; names: Set<string> } | undefined;
  private scanning: Promise<void> | undefined;

  constructor(
    root: string,
    private readonly profiles: Registry,
    private readonly notify: (message: string) => void = () => {},
  ) {
    this.root = resolve(root);
    const changes = {
      changed: (path: string) => this.forget(path, true),
      removed: (path: string) => this.forget(path, false),
    };
    this.watched = new WatchedFolder(this.root, changes, notify);
  }

  /** Takes note of changes. Equal between two calls only if no file has changed. */
  revision(): number {
    this.watched.settle();
    return this.changes;
  }

  get size(): number {
    return this.unread.size + this.read.size + this.unreadable.size;
  }

  get unreadCount(): number {
    return this.unread.size;
  }

  /** Whether all files have been read to their ends, so that every damaged one is known. */
  get isChecked(): boolean {
    return this.unread.size + this.unchecked.size === 0;
  }

  /** A path as the user would type it. */
  label(path = ""): string {
    return pathLabel(join(this.root, path));
  }

  /** The files read so far. */
  known(): Iterable<Summary> {
    return this.read.values();
  }

  /** The files directly in a folder. */
  pathsIn(folder: string): ReadonlySet<string> {
    return this.group(`${folder}/`);
  }

  /** The files whose names have this hash or, if none is given, no hash. */
  pathsNamed(key = NO_HINT): ReadonlySet<string> {
    return this.group(key);
  }

  /** Reads those of them that have not been read. */
  filesAt(paths: Iterable<string>): Summary[] {
    return [...paths].flatMap((path) => this.index(path) ?? []);
  }

  /** Reads the request of every file. */
  async scan(): Promise<void> {
    this.watched.settle();
    while (this.unread.size > 0) {
      this.scanning ??= inSlices(this.unread, (path) => void this.index(path)).finally(() => {
        this.scanning = undefined;
      });
      await this.scanning;
    }
  }

  /** Reads every file to its end. */
  async check(): Promise<void> {
    this.watched.settle();
    while (!this.isChecked) {
      await this.scan();
      await inSlices(this.unchecked, (file) => {
        try {
          void file.facts;
          this.unchecked.delete(file);
        } catch (error) {
          if (!(error instanceof StaleCassette)) throw error;
        }
      });
    }
  }

  /** Every readable file, by path. */
  async summaries(): Promise<Summary[]> {
    await this.check();
    return [...this.read.keys()].sort().map((path) => this.read.get(path) as Summary);
  }

  /** What is wrong with each unreadable file. */
  async problems(): Promise<string[]> {
    await this.check();
    return Array.from(this.unreadable.values(), ({ problem }) => problem);
  }

  /** The providers that have cassettes, going by names where they give one. */
  providers(): ReadonlySet<string> {
    const revision = this.revision();
    if (this.lastProviders?.revision === revision) return this.lastProviders.names;
    const names = new Set<string>();
    for (const path of [...this.unread, ...this.read.keys()]) {
      const name = (this.unread.has(path) && hintOf(path)?.provider) || this.index(path)?.request.provider;
      if (name) names.add(name);
    }
    this.lastProviders = { revision, names };
    return names;
  }

  /** Whether a file holds exactly this request, as far as is known without a scan. */
  hasKey(key: string): boolean {
    return [...this.filesAt(this.pathsNamed(key)), ...this.read.values()].some((file) => file.key() === key);
  }

  /** The whole file, as it is now. */
  load(path: string): Resolved<Cassette> {
    this.loader.refresh(join(this.root, path));
    return this.profiles.resolved(this.loader.read(join(this.root, path), this.label(path)));
  }

  /** Throws `StaleCassette`. Takes are not kept here, as most are played once. */
  takesOf(file: Summary): readonly Take[] {
    if (this.lastRead?.file === file) return this.lastRead.takes;
    if (this.lastLong?.file === file) return this.lastLong.takes;
    const { path } = file;
    let takes: Take[] | undefined;
    try {
      takes = this.read.get(path) === file ? this.reader.takes(join(this.root, path), file.stamp) : undefined;
    } catch (error) {
      this.drop(path);
      throw new StaleCassette(this.noteDamage(path, error));
    }
    if (!takes) {
      if (this.read.get(path) === file) this.forget(path, true);
      this.touch(path);
      throw new StaleCassette(`${this.label(path)} changed as it was read`);
    }
    this.lastRead = { file, takes };
    if (takes.some(({ frames }) => frames.length > MANY_FRAMES)) this.lastLong = this.lastRead;
    return takes;
  }

  touch(path: string): void {
    this.watched.touch(path);
  }

  close(): void {
    this.watched.close();
    this.unread.clear();
    this.unchecked.clear();
  }

  private group(name: string): ReadonlySet<string> {
    if (!this.groups) {
      this.groups = new Groups();
      for (const path of [...this.unread, ...this.read.keys(), ...this.unreadable.keys()])
        this.regroup(path, true);
    }
    return this.groups.get(name) ?? new Set();
  }

  private regroup(path: string, exists: boolean): void {
    if (!this.groups) return;
    for (const name of [hintOf(path)?.key ?? NO_HINT, `${folderOf(path)}/`])
      this.groups[exists ? "add" : "remove"](name, path);
  }

  private index(path: string): Summary | undefined {
    if (!this.unread.delete(path)) return this.read.get(path);
    const head = this.reader.tryHead(join(this.root, path));
    if (head instanceof TapeError) return void this.noteDamage(path, head);
    const file = new Summary(path, this.profiles.resolved(head), (own) => this.takesOf(own));
    this.read.set(path, file);
    this.unchecked.add(file);
    this.lastProviders?.names.add(file.request.provider);
    for (const listener of this.listeners) listener.add(file);
    return file;
  }

  private noteDamage(path: string, error: unknown): string {
    const problem = `${this.label(path)}: ${messageOf(error)}`;
    this.unreadable.set(path, { problem, lacksTurn: error instanceof MissingTurn });
    this.notify(`unreadable cassette ${problem}`);
    return problem;
  }

  /** Returns whether the file was known. */
  private drop(path: string): boolean {
    this.changes++;
    const file = this.read.get(path);
    if (!file) return this.unread.delete(path) || this.unreadable.delete(path);
    this.unchecked.delete(file);
    for (const listener of this.listeners) listener.remove(file);
    return this.read.delete(path);
  }

  private forget(path: string, exists: boolean): void {
    this.drop(path);
    this.regroup(path, exists);
    if (exists) this.unread.add(path);
    // Until the first file is read, which is all through start-up, there is nothing more to forget.
    if (this.reader.isEmpty) return;
    for (const later of this.reader.forget(join(this.root, path))) {
      const inside = relative(this.root, later).replaceAll(sep, "/");
      if (this.drop(inside)) this.unread.add(inside);
    }
  }
}

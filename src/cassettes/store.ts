import { join, resolve } from "node:path";
import type { StoredRequest } from "../core/request.js";
import { TapeError } from "../support/errors.js";
import { pathLabel } from "../support/files.js";
import { Groups } from "../support/groups.js";
import { inSlices } from "../support/slices.js";
import { WatchedFolder } from "./folder.js";
import { hintOf, isNamedFor, type NameClues, nameCluesOf } from "./names.js";
import { CassetteReader, Orphan } from "./reader.js";
import { folderSource } from "./source.js";
import { folderOf, partsOf, type Resolver, type Turn } from "./turn.js";
import { CassetteWriter } from "./writer.js";

export interface StoreListener {
  add(turn: Turn): void;
  remove(turn: Turn): void;
}

/** Who asks whether a damaged file stands in the way. */
export interface Asking {
  /** The scope's own. */
  readonly folder: string;
  readonly isRecording: boolean;
  /** The turn that would answer otherwise. */
  readonly match?: Turn | undefined;
}

const NO_HINT = "";
/** So many files are read in one go. Where more are unread, those named for a request are tried first. */
const SMALL_FOLDER = 200;
/** Once so many requests have come for each unread file, reading them all costs less than naming each further one. */
const NAMED_SHARE = 1 / 50;

/** The cassettes of a folder. A file is read when it is first needed, and again once it has changed. */
export class CassetteStore {
  readonly root: string;
  readonly writer: CassetteWriter;
  /** Told of each turn that is read, and of each that is out of date. */
  readonly listeners = new Set<StoreListener>();
  private changes = 0;
  private readonly watched: WatchedFolder;
  private readonly reader: CassetteReader;
  private readonly unread = new Set<string>();
  private readonly read = new Map<string, readonly Turn[]>();
  private readonly damaged = new Map<string, TapeError>();
  /** Files by the hash in their names, and by their folders. Made on first use, as most starts need neither. */
  private groups: Groups<string, string> | undefined;
  /** Each new scope asks for them. */
  private lastProviders: { revision: number; names: Set<string> } | undefined;
  private scanning: Promise<void> | undefined;
  private lookupsByName = 0;

  constructor(
    root: string,
    private readonly profiles: Resolver,
    private readonly notify: (message: string) => void = () => {},
  ) {
    this.root = resolve(root);
    this.reader = new CassetteReader(folderSource(this.root), profiles);
    this.writer = new CassetteWriter(this.root, profiles, (path) => this.watched.touch(path));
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

  /** How many files there are. */
  get size(): number {
    return this.unread.size + this.read.size + this.damaged.size;
  }

  /** Whether `scan` has nothing to do. */
  get isScanned(): boolean {
    return this.unread.size === 0;
  }

  /** A path or an address as the user would type it. */
  label(path = ""): string {
    return pathLabel(join(this.root, path));
  }

  /** The turns of the files read so far. */
  known(): Turn[] {
    return [...this.read.values()].flat();
  }

  /** None if the file is damaged or gone. */
  turnsOf(path: string): readonly Turn[] {
    if (!this.unread.delete(path)) return this.read.get(path) ?? [];
    const cassette = this.reader.tryRead(path);
    if (cassette instanceof TapeError) {
      this.damaged.set(path, cassette);
      this.notify(`unreadable cassette ${this.problemOf(path)}`);
      return [];
    }
    this.read.set(path, cassette.turns);
    for (const turn of cassette.turns) {
      this.lastProviders?.names.add(turn.request.provider);
      for (const listener of this.listeners) listener.add(turn);
    }
    return cassette.turns;
  }

  turnAt(address: string): Turn | undefined {
    const { cassette, number } = partsOf(address);
    return this.turnsOf(cassette)[number - 1];
  }

  /** The turns of the files directly in a folder. */
  turnsIn(folder: string): Turn[] {
    return [...this.group(`${folder}/`)].flatMap((path) => this.turnsOf(path));
  }

  /** Whether `turnsIn` would hold other requests up, so that a `scan` should come first. */
  isSlowToRead(folder: string): boolean {
    return this.unread.size > SMALL_FOLDER && this.group(`${folder}/`).size > SMALL_FOLDER;
  }

  /**
   * Before a long scan: the turns that hold exactly this request, and whose files are not named for another.
   * It may give none though there are some.
   */
  exactTurns(request: StoredRequest, key: () => string): Turn[] {
    const unnamed = this.unread.size > SMALL_FOLDER ? this.group(NO_HINT) : undefined;
    if (!unnamed || unnamed.size > SMALL_FOLDER || ++this.lookupsByName > this.unread.size * NAMED_SHARE)
      return [];
    const { hash } = nameCluesOf(request, this.profiles.operationOf(request));
    const paths = [...this.group(hash), ...this.group(key()), ...unnamed];
    return paths.flatMap((path) => this.turnsOf(path)).filter((turn) => turn.key() === key());
  }

  /** Reads every file. */
  async scan(): Promise<void> {
    this.watched.settle();
    while (this.unread.size > 0) {
      this.scanning ??= inSlices(this.unread, (path) => void this.turnsOf(path)).finally(() => {
        this.scanning = undefined;
      });
      await this.scanning;
    }
  }

  /** Every readable turn, by path. */
  async turns(): Promise<Turn[]> {
    await this.scan();
    return [...this.read.keys()].sort().flatMap((path) => this.turnsOf(path));
  }

  /** What is wrong with each file that was found to be damaged: all, or those directly in a folder. */
  problems(folder?: string): string[] {
    const paths = [...this.damaged.keys()].filter(
      (path) => folder === undefined || folderOf(path) === folder,
    );
    return paths.map((path) => this.problemOf(path));
  }

  /** What is wrong with the damaged files, of those read so far, that may hold a request's conversation. */
  problemsFor(request: StoredRequest, { folder, isRecording, match }: Asking): string[] {
    if (this.damaged.size === 0) return [];
    const clues = nameCluesOf(request, this.profiles.operationOf(request));
    const isOwn = (path: string): boolean => folderOf(path) === folder;
    const concerns = ([path, error]: [string, TapeError]): boolean => {
      // A turn that was deleted so as to be recorded again must not be kept from that by its later turns.
      if (isRecording) return !(error instanceof Orphan) && isOwn(path) && isNamedFor(path, clues);
      if (folder !== "" && isOwn(path) !== (match?.folder === folder)) return isOwn(path);
      return match ? isNamedFor(path, clues) && !isNamedFor(match.cassette, clues) : mayHold(path, clues);
    };
    return [...this.damaged].filter(concerns).map(([path]) => this.problemOf(path));
  }

  /** The providers that have cassettes, going by names where they give one. */
  providers(): ReadonlySet<string> {
    const revision = this.revision();
    if (this.lastProviders?.revision === revision) return this.lastProviders.names;
    const names = new Set<string>();
    for (const path of [...this.unread, ...this.read.keys()]) {
      const hinted = this.unread.has(path) && hintOf(path)?.provider;
      if (hinted) names.add(hinted);
      else for (const { request } of this.turnsOf(path)) names.add(request.provider);
    }
    this.lastProviders = { revision, names };
    return names;
  }

  close(): void {
    this.watched.close();
    this.unread.clear();
  }

  private problemOf(path: string): string {
    return `${this.label(path)}: ${this.damaged.get(path)?.message}`;
  }

  private group(name: string): ReadonlySet<string> {
    if (!this.groups) {
      this.groups = new Groups();
      for (const path of [...this.unread, ...this.read.keys(), ...this.damaged.keys()])
        this.regroup(path, true);
    }
    return this.groups.get(name) ?? new Set();
  }

  private regroup(path: string, exists: boolean): void {
    if (!this.groups) return;
    for (const name of [hintOf(path)?.hash ?? NO_HINT, `${folderOf(path)}/`])
      this.groups[exists ? "add" : "remove"](name, path);
  }

  /** Returns whether the file was known. */
  private drop(path: string): boolean {
    this.changes++;
    const turns = this.read.get(path);
    if (!turns) return this.unread.delete(path) || this.damaged.delete(path);
    for (const listener of this.listeners) for (const turn of turns) listener.remove(turn);
    return this.read.delete(path);
  }

  private forget(path: string, exists: boolean): void {
    this.drop(path);
    this.regroup(path, exists);
    if (exists) this.unread.add(path);
    for (const later of this.reader.forget(path)) if (this.drop(later)) this.unread.add(later);
  }
}

/** A date or a secret may have changed the hash, and a name that a person chose tells nothing. */
function mayHold(path: string, clues: NameClues): boolean {
  return isNamedFor(path, clues) || clues.slugs().includes(hintOf(path)?.slug ?? "") || !hintOf(path);
}

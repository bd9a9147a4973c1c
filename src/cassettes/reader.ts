import {
  closeSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf, TapeError } from "../core/errors.js";
import { Groups } from "../core/groups.js";
import { ItemParser } from "../core/item-parser.js";
import type { JsonObject } from "../core/json.js";
import { lazy } from "../core/lazy.js";
import { LIMITS, megabytes } from "../core/limits.js";
import { conversationIn } from "./conversation.js";
import { type FileHead, parseHead, parseTakes } from "./file.js";
import { isCassetteName } from "./folder.js";
import type { Cassette, Continues, Take } from "./schema.js";
import { hashOfShared, joinBodies } from "./sharing.js";

/** A cassette without its takes, and with its whole request. */
export interface Head extends Omit<Cassette, "takes"> {
  /** The path of the file that it continues. */
  readonly earlier: string | undefined;
  /** Changes when the file does. */
  readonly stamp: string;
}

interface Entry {
  readonly stamp: string;
  readonly stored: FileHead | TapeError;
  head?: Head | TapeError;
}

/** A file is sound, but a turn before it has been deleted. */
export class MissingTurn extends TapeError {}

const circle = lazy(() => new TapeError("continues: it leads back to this file"));

const stampOf = (stats: Stats | undefined): string => `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** Most files are read into this, as a buffer for each would be most of the server's garbage. */
const scratch = lazy(() => Buffer.allocUnsafeSlow(512 * 1024));

/** The bytes last until the next call. Refuses, before reading, what is too large or is no regular file: a pipe might never end. */
function readBytes(path: string, stats: Stats | undefined): Buffer {
  try {
    if (stats && !stats.isFile()) throw new Error("it is not a file");
    if (stats && stats.size > LIMITS.cassetteBytes)
      throw new Error(`it is over ${megabytes(LIMITS.cassetteBytes)}`);
    if (!stats || stats.size >= scratch().length) return readFileSync(path);
    const file = openSync(path, "r");
    try {
      return readSync(file, scratch()) === stats.size
        ? scratch().subarray(0, stats.size)
        : readFileSync(path);
    } finally {
      closeSync(file);
    }
  } catch (error) {
    throw new TapeError(`cannot be read: ${messageOf(error)}`, { cause: error });
  }
}

/** The cassettes directly in a folder, in the order of their names. */
export function cassettesIn(folder: string): string[] {
  return readdirSync(folder)
    .filter(isCassetteName)
    .sort()
    .map((name) => join(folder, name));
}

/**
 * Reads cassettes, and joins each turn of a conversation to the one that it continues. It keeps the requests, and
 * the turns of one conversation share their memory. Each method throws a `TapeError` that does not name the file.
 */
export class CassetteReader {
  private readonly entries = new Map<string, Entry>();
  /** The files whose reading depended on a file, or on all of a folder. */
  private readonly dependents = new Groups<string, string>();
  private readonly parser = new ItemParser();

  get isEmpty(): boolean {
    return this.entries.size === 0;
  }

  head(path: string): Head {
    const head = this.tryHead(path);
    if (head instanceof TapeError) throw head;
    return head;
  }

  tryHead(path: string): Head | TapeError {
    // Back to the first turn that is known, and then forward, as a conversation may be too long to recurse through.
    const chain: [string, Entry][] = [];
    for (let next: string | undefined = path; next; ) {
      const entry = this.entryOf(next);
      if (entry.head) break;
      entry.head = circle();
      chain.push([next, entry]);
      next = entry.stored instanceof TapeError ? undefined : namedBy(next, entry.stored.continues);
    }
    for (const [step, entry] of chain.reverse()) entry.head = this.joined(step, entry);
    return this.entryOf(path).head as Head | TapeError;
  }

  /** `undefined` if the file has changed since its head was read. */
  takes(path: string, stamp: string): Take[] | undefined {
    const stats = statOf(path);
    return stampOf(stats) === stamp ? parseTakes(readBytes(path, stats)) : undefined;
  }

  /** The file as it is now. An error names `label`, unless it is empty. */
  read(path: string, label = path): Cassette {
    try {
      for (;;) {
        const { earlier: _, stamp, ...head } = this.head(path);
        const takes = this.takes(path, stamp);
        if (takes) return { ...head, takes };
        this.forget(path);
      }
    } catch (error) {
      throw label ? new TapeError(`${label}: ${messageOf(error)}`, { cause: error }) : error;
    }
  }

  /** Forgets a file if it has changed, or one of its earlier turns has. */
  refresh(path: string, checked = new Set<string>()): void {
    for (let next: string | undefined = path; next && !checked.has(next); ) {
      const entry = this.entries.get(next);
      checked.add(next);
      const earlier: string | undefined = entry?.head instanceof TapeError ? undefined : entry?.head?.earlier;
      if (entry && (entry.head instanceof TapeError || entry.stamp !== stampOf(statOf(next))))
        this.forget(next);
      next = earlier;
    }
  }

  /** For a file that was added, changed or removed. Returns the other files that must be read again. */
  forget(path: string): string[] {
    this.entries.delete(path);
    if (this.dependents.size === 0) return [];
    const stale = new Set([...this.dependents.of(path), ...this.dependents.of(dirname(path))]);
    for (const other of stale) {
      delete this.entries.get(other)?.head;
      for (const later of this.dependents.of(other)) stale.add(later);
    }
    for (const other of [path, dirname(path), ...stale]) this.dependents.delete(other);
    return [...stale];
  }

  private entryOf(path: string): Entry {
    let entry = this.entries.get(path);
    if (entry) return entry;
    const stats = statOf(path);
    try {
      entry = { stamp: stampOf(stats), stored: parseHead(readBytes(path, stats), this.parser) };
    } catch (error) {
      entry = { stamp: stampOf(stats), stored: error as TapeError };
    }
    this.entries.set(path, entry);
    return entry;
  }

  private joined(path: string, { stored, stamp }: Entry): Head | TapeError {
    if (stored instanceof TapeError) return stored;
    const { continues, ...own } = stored;
    const head = Object.assign(own, { stamp, earlier: undefined });
    if (!continues) return head;
    const named = namedBy(path, continues) as string;
    const joinTo = (earlier: string): Head | undefined => {
      const other = this.tryHead(earlier);
      if (other instanceof TapeError) return undefined;
      const { shares, hash } = continues;
      const body = joinBodies(head.request.body, shares, other.request.body);
      if (!body || (hash && hash !== hashOfShared(shares, other.request.body as JsonObject)))
        return undefined;
      this.dependents.add(earlier, path);
      return { ...head, request: { ...head.request, body }, earlier };
    };
    const whole = joinTo(named);
    if (whole) return whole;
    this.dependents.add(dirname(path), path);
    const isMissing = !statOf(named);
    // It may have been renamed, or lie beside the file that this one is a link to.
    for (const folder of isMissing && continues.hash
      ? new Set([path, realpathSync(path)].map(dirname))
      : []) {
      for (const other of cassettesIn(folder)) {
        const found = this.lengthOf(other) < this.lengthOf(path) ? joinTo(other) : undefined;
        if (found) return found;
      }
    }
    const earlier = this.tryHead(named);
    const state = earlier instanceof TapeError ? "is unreadable" : "has another request now";
    return new (isMissing || earlier instanceof MissingTurn ? MissingTurn : TapeError)(
      `continues: its earlier turn ${basename(named)} ${isMissing ? "is missing" : state}; restore that, or remove this file and record it again`,
    );
  }

  /** How many items a file's conversation has, without reading its earlier turns. */
  private lengthOf(path: string): number {
    const { stored } = this.entryOf(path);
    const own = stored instanceof TapeError ? undefined : conversationIn(stored.request.body);
    const ranges = own && (stored as FileHead).continues?.shares[own.field];
    const shared = Array.isArray(ranges) ? ranges.reduce((sum, [from, to]) => sum + to - from, 0) : 0;
    return (own?.items.length ?? 0) + shared;
  }
}

function namedBy(path: string, continues: Continues | undefined): string | undefined {
  return continues && join(dirname(path), continues.file);
}

/** One cassette, with its whole request. To read many, keep a `CassetteReader`. */
export function readCassette(path: string, label = path): Cassette {
  return new CassetteReader().read(join(path), label);
}

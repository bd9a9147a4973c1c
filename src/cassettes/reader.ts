import { realpathSync } from "node:fs";
import { basename, dirname, posix } from "node:path";
import { messageOf, TapeError } from "../support/errors.js";
import { Groups } from "../support/groups.js";
import { parseCassette } from "./format/cassette-text.js";
import type { Need, ParsedCassette, Remarks } from "./format/parsed.js";
import { type CassetteSource, folderSource } from "./source.js";
import { folderOf, type Resolver, type StoredTurn, Turn } from "./turn.js";

/** One file, with the whole request of each turn. */
export interface Cassette extends Remarks {
  readonly path: string;
  readonly turns: readonly Turn[];
  /** In characters. */
  readonly size: number;
  /** It is in a format that is no longer written. */
  readonly isOutdated: boolean;
  /** The file that holds the start of its request, if it cannot be read alone. */
  readonly earlier?: Cassette | undefined;
}

/** A file is sound, but one that it needs is gone or has changed. */
export class Orphan extends TapeError {}

interface ReadFile {
  readonly stamp: string | undefined;
  readonly size: number;
  readonly parsed: ParsedCassette | TapeError;
  cassette?: Cassette | TapeError;
}

const needOf = ({ parsed }: ReadFile): Need | undefined =>
  parsed instanceof TapeError ? undefined : parsed.needs;

/** Reads cassettes, and remembers them until told to forget. Its errors do not name the file. */
export class CassetteReader {
  private readonly entries = new Map<string, ReadFile>();
  /** The files whose reading depended on a file, or on all of a folder, whose key ends in a slash. */
  private readonly dependents = new Groups<string, string>();

  constructor(
    readonly source: CassetteSource,
    readonly profiles: Resolver,
  ) {}

  tryRead(path: string): Cassette | TapeError {
    // Back to the first file that is known, and then forward, as a chain may be too long to recurse through.
    const chain: [string, ReadFile][] = [];
    for (let next: string | undefined = path; next; ) {
      const entry = this.entryOf(next);
      if (entry.cassette) break;
      const need = needOf(entry);
      if (need) entry.cassette = new TapeError("continues: it leads back to this file");
      chain.push([next, entry]);
      next = need && posix.join(folderOf(next), need.file);
    }
    for (const [step, entry] of chain.reverse()) entry.cassette = this.completed(step, entry);
    return this.entryOf(path).cassette as Cassette | TapeError;
  }

  /** Forgets a file if it has changed, or one that it needs has. `checked` are known to be current. */
  refresh(path: string, checked = new Set<string>()): void {
    for (let next: string | undefined = path; next && !checked.has(next); ) {
      const { stamp, cassette }: Partial<ReadFile> = this.entries.get(next) ?? {};
      checked.add(next);
      if (cassette instanceof TapeError || stamp !== this.source.stampOf(next)) this.forget(next);
      next = cassette instanceof TapeError ? undefined : cassette?.earlier?.path;
    }
  }

  /** For a file that was added, changed or removed. Returns the other files that must be read again. */
  forget(path: string): string[] {
    this.entries.delete(path);
    if (this.dependents.size === 0) return [];
    const folder = `${folderOf(path)}/`;
    const outdated = new Set([...this.dependents.of(path), ...this.dependents.of(folder)]);
    for (const other of outdated) {
      delete this.entries.get(other)?.cassette;
      for (const later of this.dependents.of(other)) outdated.add(later);
    }
    for (const other of [path, folder, ...outdated]) this.dependents.delete(other);
    return [...outdated];
  }

  private entryOf(path: string): ReadFile {
    let entry = this.entries.get(path);
    if (entry) return entry;
    try {
      const { text, stamp } = this.source.read(path);
      entry = { stamp, size: text.length, parsed: parseCassette(text) };
    } catch (error) {
      const parsed =
        error instanceof TapeError ? error : new TapeError(`cannot be read: ${messageOf(error)}`);
      entry = { stamp: undefined, size: 0, parsed };
    }
    this.entries.set(path, entry);
    return entry;
  }

  private completed(path: string, { parsed, size }: ReadFile): Cassette | TapeError {
    if (parsed instanceof TapeError) return parsed;
    const { $schema, note, isOutdated, needs } = parsed;
    const cassetteOf = (stored: readonly StoredTurn[], earlier?: Cassette): Cassette => {
      const turns = stored.map((turn, index) => new Turn(path, index + 1, turn, this.profiles));
      return { path, turns, size, $schema, note, isOutdated, earlier };
    };
    if (!needs) return cassetteOf(parsed.turns);
    const folder = folderOf(path);
    const named = posix.join(folder, needs.file);
    const isMissing = !this.source.stampOf(named);
    // It may have been renamed.
    const others = isMissing && needs.isRecognisable ? this.source.list(folder) : [];
    for (const other of [named, ...others]) {
      if (other !== named && (needOf(this.entryOf(other))?.length ?? 0) >= needs.length) continue;
      const earlier = this.tryRead(other);
      if (earlier instanceof TapeError) continue;
      for (const { request } of earlier.turns) {
        const whole = needs.completedBy(request);
        if (!whole) continue;
        this.dependents.add(other, path);
        return cassetteOf([whole], earlier);
      }
    }
    this.dependents.add(`${folder}/`, path);
    const state = this.tryRead(named) instanceof TapeError ? "is unreadable" : "has another request now";
    return new Orphan(
      `continues: its earlier turn ${needs.file} ${isMissing ? "is missing" : state}; restore that, or remove this file and record it again`,
    );
  }
}

/** One cassette, from the disk. Throws a `TapeError` that names it. */
export function readCassette(path: string, profiles: Resolver): Cassette {
  const file = folderSource("").stampOf(path) ? realpathSync(path) : path;
  const cassette = new CassetteReader(folderSource(dirname(file)), profiles).tryRead(basename(file));
  if (cassette instanceof TapeError) throw new TapeError(`${path}: ${cassette.message}`, { cause: cassette });
  return cassette;
}

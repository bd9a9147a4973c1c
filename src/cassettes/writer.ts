import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { appendFile, chmod, copyFile, mkdtemp, rename, rm, rmdir, writeFile } from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import { type Adapter, Low } from "lowdb";
import { codeOf, messageOf, TapeError } from "../support/errors.js";
import { pathLabel } from "../support/files.js";
import { LIMITS, megabytes } from "../support/limits.js";
import { type AudioSpool, audioFilesOf } from "./audio-file.js";
import { type Edited, FolderDraft } from "./draft.js";
import { listFolder } from "./folder.js";
import { formatCassette } from "./format/cassette-text.js";
import { HALF_WRITTEN_PREFIX, withFolderLock } from "./lock.js";
import { type Cassette, CassetteReader } from "./reader.js";
import { folderSource } from "./source.js";
import type { Resolver } from "./turn.js";

interface WaitingEdit {
  readonly change: (draft: FolderDraft) => unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** lowdb's own file adapter has one fixed temporary name and no fsync, so two writers can corrupt a file. */
function atomicAdapter(path: string): Adapter<Edited> {
  return {
    read: async () => null,
    async write(edited) {
      const bytes = Buffer.from(formatCassette(edited.turns, edited));
      if (bytes.length > LIMITS.cassetteBytes)
        throw new Error(`it would be over ${megabytes(LIMITS.cassetteBytes)}`);
      const temporary = join(dirname(path), HALF_WRITTEN_PREFIX + randomUUID());
      const target = edited.before ? realpathSync.native(path) : path;
      const mode = edited.before && statSync(target).mode;
      try {
        await writeFile(temporary, bytes, { flush: true, mode });
        await rename(temporary, target);
      } catch (error) {
        await rm(temporary, { force: true });
        throw error;
      }
    },
  };
}

function nearestExisting(path: string): string {
  return existsSync(path) ? path : nearestExisting(dirname(path));
}

function depthOf(cassette: Cassette | undefined): number {
  let depth = 0;
  for (let step = cassette; step; step = step.earlier) depth++;
  return depth;
}

/** New files come first, and no file goes before one that needs it, so that a crash between two loses nothing. */
function inSafeOrder(edited: ReadonlyMap<string, Edited>): [string, Edited][] {
  const rankOf = ({ before, turns }: Edited): number => {
    if (!before?.isOutdated) return turns.length >= (before?.turns.length ?? 0) ? 0 : 1;
    return 2 + 1 / depthOf(before);
  };
  return [...edited]
    .map((entry) => ({ entry, rank: rankOf(entry[1]) }))
    .sort((one, other) => one.rank - other.rank)
    .map(({ entry }) => entry);
}

/** Changes cassettes atomically, safely beside other processes. A damaged file is never overwritten. */
export class CassetteWriter {
  /** The edits of a folder queue here, and not at its lock. Those that wait together are written together. */
  private readonly waiting = new Map<string, WaitingEdit[]>();
  private readonly reader: CassetteReader;

  constructor(
    private readonly root: string,
    profiles: Resolver,
    private readonly onChange: (path: string) => void = () => {},
  ) {
    this.reader = new CassetteReader(folderSource(root), profiles);
  }

  /** Changes the cassettes directly in a folder of the root. If `change` throws, nothing of it is written. */
  edit<Result>(folder: string, change: (draft: FolderDraft) => Result): Promise<Result> {
    return new Promise((resolve, reject) => {
      const edit = { change, resolve: resolve as (result: unknown) => void, reject };
      const queue = this.waiting.get(folder);
      if (queue) queue.push(edit);
      else void this.drain(folder, [edit]);
    });
  }

  /** Puts a session's audio in a folder, and has its take stored. The audio goes again unless `store` gives an address. */
  async withAudio(
    folder: string,
    spool: AudioSpool,
    store: () => Promise<string | undefined>,
  ): Promise<void> {
    const path = join(this.prepared(folder), spool.name);
    let isStored = false;
    try {
      await copyFile(spool.path, path);
      // In the temp folder it was private.
      await chmod(path, 0o644);
      await appendFile(path, "", { flush: true });
      isStored = (await store()) !== undefined;
    } finally {
      if (!isStored) await rm(path, { force: true });
    }
  }

  /** Finds out before a paid call, and not after it. */
  async checkWritable(): Promise<void> {
    try {
      await rmdir(await mkdtemp(join(nearestExisting(this.root), ".tokentape-")));
    } catch (error) {
      throw new TapeError(`cannot write to the cassette folder ${this.root} (${codeOf(error)})`);
    }
  }

  /** Removes the locks and half-written files of a recorder that was killed. */
  async clearLeftovers(): Promise<void> {
    // Only waiting for a lock tells whether its holder is alive.
    const { lockedFolders } = listFolder(this.root);
    await Promise.all(lockedFolders.map((folder) => withFolderLock(join(this.root, folder), async () => {})));
  }

  private prepared(folder: string): string {
    const absolute = join(this.root, folder);
    mkdirSync(this.root, { recursive: true });
    this.assertInside(absolute);
    mkdirSync(absolute, { recursive: true });
    return absolute;
  }

  private async drain(folder: string, queue: WaitingEdit[]): Promise<void> {
    this.waiting.set(folder, queue);
    while (queue.length > 0) {
      const batch = queue.splice(0);
      try {
        const absolute = this.prepared(folder);
        const endings = await withFolderLock(absolute, (assertHeld) => this.apply(folder, batch, assertHeld));
        for (const end of endings) end();
      } catch (error) {
        for (const { reject } of batch) reject(this.failure(folder, error));
      }
    }
    this.waiting.delete(folder);
  }

  /** Resolves to what settles each edit, which must wait until the lock is gone: the process may then end. */
  private async apply(folder: string, batch: WaitingEdit[], assertHeld: () => void): Promise<(() => void)[]> {
    let edited = new Map<string, Edited>();
    const failures = new Map<string, TapeError>();
    const endings = batch.map(({ change, resolve, reject }) => {
      const draft = new FolderDraft(folder, this.reader, new Map(edited), (path) => this.label(path));
      try {
        const result = change(draft);
        edited = draft.edited;
        return () => {
          const failed = [...draft.touched].find((path) => failures.has(path));
          return failed === undefined ? resolve(result) : reject(failures.get(failed));
        };
      } catch (error) {
        return () => reject(error);
      }
    });
    for (const [path, content] of inSafeOrder(edited)) {
      try {
        // What leaves this file may have been meant for the one that failed.
        const [failure] = failures.values();
        if (
          failure &&
          (content.before?.isOutdated || content.turns.length < (content.before?.turns.length ?? 0))
        )
          throw failure;
        assertHeld();
        await this.write(path, content);
      } catch (error) {
        failures.set(path, this.failure(path, error));
      }
    }
    if (failures.size === 0) await this.dropUnusedAudio(folder, [...edited.values()]);
    return endings;
  }

  /** An audio file goes with the last take of the folder that names it. */
  private async dropUnusedAudio(folder: string, edited: readonly Edited[]): Promise<void> {
    const kept = new Set(audioFilesOf(edited.flatMap(({ turns }) => turns)));
    const left = audioFilesOf(edited.flatMap(({ before }) => before?.turns ?? [])).filter(
      (name) => !kept.has(name),
    );
    if (left.length === 0) return;
    const { source } = this.reader;
    const texts = source.list(folder).map((path) => source.read(path).text);
    for (const name of left)
      if (!texts.some((text) => text.includes(name)))
        await rm(join(this.root, folder, name), { force: true });
  }

  private async write(path: string, content: Edited): Promise<void> {
    const absolute = join(this.root, path);
    if (content.turns.length === 0) await rm(absolute, { force: true });
    else {
      if (content.before) this.assertInside(absolute);
      await new Low(atomicAdapter(absolute), content).write();
    }
    this.reader.forget(path);
    this.onChange(path);
  }

  private label(path: string): string {
    return pathLabel(join(this.root, path));
  }

  private failure(path: string, error: unknown): TapeError {
    return error instanceof TapeError
      ? error
      : new TapeError(`cannot write ${this.label(path)}: ${messageOf(error)}`);
  }

  /** A link inside the cassette folder must not carry a change outside it. */
  private assertInside(path: string): void {
    const [root, target] = [realpathSync.native(this.root), realpathSync.native(nearestExisting(path))];
    if (!(target + sep).startsWith(root + sep))
      throw new TapeError(`cannot write ${path}: it is outside the cassette folder`);
  }
}

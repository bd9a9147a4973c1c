import { existsSync, readdirSync, realpathSync, rmSync, statSync } from "node:fs";
import { mkdir, mkdtemp, realpath, rm, rmdir, writeFile } from "node:fs/promises";
import { basename, dirname, join, posix, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { type Adapter, Low } from "lowdb";
import { lock } from "proper-lockfile";
import writeFileAtomic from "write-file-atomic";
import { codeOf, messageOf, TapeError } from "../core/errors.js";
import { LIMITS, megabytes } from "../core/limits.js";
import type { StoredRequest } from "../core/request.js";
import type { Operation } from "../protocols/operation.js";
import { EarlierTurns } from "./earlier-turns.js";
import { formatCassette } from "./file.js";
import { LOCK_SUFFIX, listFolder } from "./folder.js";
import { cassetteName } from "./names.js";
import { requestKey } from "./request.js";
import { CASSETTE_VERSION, type Cassette, type CassetteFile } from "./schema.js";

/** Gives the new content from the old, or `undefined` to leave the file as it is. */
export type Update = (current: Cassette | undefined) => Cassette | undefined;

/** A holder renews its lock, so only a dead one's is ever this old. */
const DEAD_AFTER_MS = 5000;
const MOST_LOCK_TRIES = 600;
/** The library would take a dead lock over and leave the holder's half-written file, so `clearIfDead` does that. */
const LOCK_OPTIONS = { realpath: false, stale: Infinity, update: DEAD_AFTER_MS / 2 };

/** lowdb's own file adapter has one fixed temporary name and no fsync, so two writers can corrupt a file. */
function atomicAdapter(path: string, turns: EarlierTurns): Adapter<CassetteFile | undefined> {
  return {
    read: async () => (existsSync(path) ? turns.read(path) : null),
    async write(cassette) {
      const bytes = Buffer.from(formatCassette(cassette as CassetteFile));
      if (bytes.length > LIMITS.cassetteBytes)
        throw new Error(`it would be over ${megabytes(LIMITS.cassetteBytes)}`);
      // The library writes once and ignores a short write, so on a full disk it would install half a file.
      await writeFileAtomic(path, "", { tmpfileCreated: (temporary) => writeFile(temporary, bytes) });
    },
  };
}

/** write-file-atomic puts a number after the name of the file that a path leads to. */
function halfWrittenFor(path: string): string[] {
  const target = existsSync(path) ? realpathSync(path) : path;
  const prefix = `${basename(target)}.`;
  return readdirSync(dirname(target))
    .filter((name) => name.startsWith(prefix) && /^\d{5,10}$/.test(name.slice(prefix.length)))
    .map((name) => join(dirname(target), name));
}

/** The lock goes last: without it, a half-written file cannot be told from a user's numbered backup. */
function clearIfDead(path: string): void {
  const lockPath = path + LOCK_SUFFIX;
  const isDead = (): boolean =>
    (statSync(lockPath, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) < Date.now() - DEAD_AFTER_MS;
  if (!isDead()) return;
  const halfWritten = halfWrittenFor(path);
  // Another process may have taken over while the folder was listed.
  if (isDead()) for (const each of [...halfWritten, lockPath]) rmSync(each, { recursive: true, force: true });
}

async function acquire(path: string, onCompromised: (error: Error) => void): Promise<() => Promise<void>> {
  for (let tries = 1; ; tries++) {
    try {
      return await lock(path, { ...LOCK_OPTIONS, onCompromised });
    } catch (error) {
      if (codeOf(error) !== "ELOCKED" || tries === MOST_LOCK_TRIES) throw error;
    }
    clearIfDead(path);
    await sleep(Math.min(100, (1 + Math.random()) * 1.5 ** tries));
  }
}

async function withLock<Result>(
  path: string,
  work: (assertHeld: () => void) => Promise<Result>,
): Promise<Result> {
  let lost: Error | undefined;
  const release = await acquire(path, (error) => {
    lost = error;
  });
  try {
    return await work(() => {
      if (lost) throw lost;
    });
  } finally {
    if (!lost) await release();
  }
}

function nearestExisting(path: string): string {
  return existsSync(path) ? path : nearestExisting(dirname(path));
}

/** Changes cassettes atomically, safely beside other processes. A damaged file is never overwritten. */
export class CassetteWriter {
  /** Changes to one file queue here, and not at its lock. */
  private readonly queues = new Map<string, Promise<unknown>>();
  private readonly turns = new EarlierTurns();

  constructor(private readonly root: string) {}

  /** `path` is inside the root. Resolves to whether the file was written. */
  update(path: string, update: Update): Promise<boolean> {
    const run = (): Promise<boolean> => this.updateNow(join(this.root, path), update);
    const result = (this.queues.get(path) ?? Promise.resolve()).then(run, run);
    this.queues.set(path, result);
    return result.finally(() => {
      if (this.queues.get(path) === result) this.queues.delete(path);
    });
  }

  /** Updates the file named for a redacted request, in `folder`. Resolves to its path. */
  async updateFor(
    request: StoredRequest,
    operation: Operation,
    folder: string,
    update: Update,
  ): Promise<string> {
    const key = requestKey(request);
    for (let attempt = 1; ; attempt++) {
      const path = posix.join(folder, cassetteName(request, operation, attempt));
      let holdsAnother = false;
      await this.update(path, (current) => {
        // The file of that name may have been edited to hold another request.
        holdsAnother = current !== undefined && requestKey(current.request) !== key;
        return holdsAnother ? undefined : update(current);
      });
      if (!holdsAnother) return path;
    }
  }

  /** Deletes files. A later turn that stays is first given what it shared with them. */
  async remove(paths: readonly string[]): Promise<void> {
    const leaving = new Set(paths.map((path) => join(this.root, path)));
    for (const folder of new Set([...leaving].map(dirname))) await this.assertInside(folder);
    await this.detachFrom(leaving);
    for (const path of leaving) await rm(path, { force: true });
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
    const paths = listFolder(this.root).locks.map((name) =>
      join(this.root, name.slice(0, -LOCK_SUFFIX.length)),
    );
    // Only waiting for a lock tells whether its holder is alive.
    await Promise.all(paths.map((path) => withLock(path, async () => {})));
  }

  /** Stores anew each turn that continues one of these files, so that it needs none of them. */
  private async detachFrom(leaving: ReadonlySet<string>): Promise<void> {
    for (const path of await this.turns.continuing(leaving))
      await this.updateNow(path, (same) => same, leaving);
  }

  private async updateNow(path: string, update: Update, leaving?: ReadonlySet<string>): Promise<boolean> {
    try {
      await mkdir(this.root, { recursive: true });
      await this.assertInside(path);
      await mkdir(dirname(path), { recursive: true });
      return await withLock(path, async (assertHeld) => {
        const db = new Low<CassetteFile | undefined>(atomicAdapter(path, this.turns), null as never);
        await db.read();
        const current = db.data ?? undefined;
        const next = update(current);
        if (!next) return false;
        const isRequestChanged = current && !isDeepStrictEqual(current.request, next.request);
        if (isRequestChanged) await this.detachFrom(new Set([path]));
        db.data = await this.turns.toFile(path, { ...next, version: CASSETTE_VERSION }, leaving);
        assertHeld();
        await db.write();
        return true;
      });
    } catch (error) {
      throw error instanceof TapeError ? error : new TapeError(`cannot write ${path}: ${messageOf(error)}`);
    }
  }

  /** A link inside the cassette folder must not carry a change outside it. */
  private async assertInside(path: string): Promise<void> {
    const [root, target] = await Promise.all([realpath(this.root), realpath(nearestExisting(path))]);
    if (!(target + sep).startsWith(root + sep))
      throw new TapeError(`cannot write ${path}: it is outside the cassette folder`);
  }
}

import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { lock } from "proper-lockfile";
import { codeOf } from "../core/errors.js";
import { LOCK_NAME } from "./folder.js";

/** A file that is being written has such a name, which readers pass over. */
export const HALF_WRITTEN_PREFIX = ".tokentape-writing-";

/** A holder renews its lock, so only a dead one's is ever this old. */
const DEAD_AFTER_MS = 5000;
const MOST_TRIES = 1200;
/** The library would take a dead lock over and leave the holder's half-written files, so `clearIfDead` does that. */
const LOCK_OPTIONS = { realpath: false, stale: Infinity, update: DEAD_AFTER_MS / 2 };

function clearIfDead(folder: string): void {
  const isDead = (): boolean =>
    (statSync(join(folder, LOCK_NAME), { throwIfNoEntry: false })?.mtimeMs ?? Infinity) <
    Date.now() - DEAD_AFTER_MS;
  if (!isDead()) return;
  const halfWritten = readdirSync(folder).filter((name) => name.startsWith(HALF_WRITTEN_PREFIX));
  // Another process may have taken over while the folder was listed.
  if (!isDead()) return;
  for (const name of [...halfWritten, LOCK_NAME])
    rmSync(join(folder, name), { recursive: true, force: true });
}

async function acquire(folder: string, onCompromised: (error: Error) => void): Promise<() => Promise<void>> {
  for (let tries = 1; ; tries++) {
    try {
      return await lock(folder, { ...LOCK_OPTIONS, lockfilePath: join(folder, LOCK_NAME), onCompromised });
    } catch (error) {
      if (codeOf(error) !== "ELOCKED" || tries === MOST_TRIES) throw error;
    }
    clearIfDead(folder);
    await sleep((1 + Math.random()) * Math.min(30, 1.5 ** tries));
  }
}

/** Runs `work` while no other process changes the cassettes directly in a folder. */
export async function withFolderLock<Result>(
  folder: string,
  work: (assertHeld: () => void) => Promise<Result>,
): Promise<Result> {
  let lost: Error | undefined;
  const release = await acquire(folder, (error) => {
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

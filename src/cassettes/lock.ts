import {
  existsSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "../support/errors.js";
import { lazy } from "../support/lazy.js";
import { LOCK_NAME } from "./folder.js";

/** A file that is being written has such a name, which readers pass over. */
export const HALF_WRITTEN_PREFIX = ".tokentape-writing-";

/** A holder renews its lock, so only a dead one's is ever this old. */
const DEAD_AFTER_MS = 5000;
const MOST_TRIES = 1200;
/** The library would take a dead lock over and leave the holder's half-written files, so `clearIfDead` does that. */
const LOCK_OPTIONS = { realpath: false, stale: Infinity, update: DEAD_AFTER_MS / 2 };

/** Names the process that holds the lock, so that the next one need not wait for a killed one's lock to age. */
const HOLDER_NAME = `${HALF_WRITTEN_PREFIX}holder`;
const PID_NAMESPACE = "/proc/self/ns/pid";
/** Where a process id means something. Containers may share a host's name. */
const machine = lazy(() => `${hostname()} ${existsSync(PID_NAMESPACE) ? readlinkSync(PID_NAMESPACE) : ""}`);

function isHolderGone(folder: string): boolean {
  try {
    const [place, pid] = readFileSync(join(folder, HOLDER_NAME), "utf8").split("\n");
    // Signal 0 only asks whether the process exists.
    if (place === machine() && Number(pid) > 0) process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}

function clearIfDead(folder: string): void {
  const renewedAt = (): number =>
    statSync(join(folder, LOCK_NAME), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
  const isDead = (): boolean => renewedAt() < Date.now() - DEAD_AFTER_MS || isHolderGone(folder);
  if (!isDead()) return;
  const halfWritten = readdirSync(folder).filter((name) => name.startsWith(HALF_WRITTEN_PREFIX));
  // Another process may have taken over while the folder was listed.
  if (!isDead()) return;
  for (const name of [...halfWritten, LOCK_NAME])
    rmSync(join(folder, name), { recursive: true, force: true });
}

async function acquire(folder: string, onCompromised: (error: Error) => void): Promise<() => Promise<void>> {
  // A replay writes nothing, and the library would be an eighth of its start.
  const { lock } = await import("proper-lockfile");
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
  const holder = join(folder, HOLDER_NAME);
  try {
    writeFileSync(holder, `${machine()}\n${process.pid}\n`);
    return await work(() => {
      if (lost) throw lost;
    });
  } finally {
    if (!lost) {
      rmSync(holder, { force: true });
      await release();
    }
  }
}

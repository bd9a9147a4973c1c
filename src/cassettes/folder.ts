import { type FSWatcher, lstatSync, readdirSync, watch } from "node:fs";
import { join, posix } from "node:path";
import { codeOf, messageOf, TapeError } from "../core/errors.js";

export const LOCK_SUFFIX = ".lock";

export interface Listing {
  /** Paths inside the root, with forward slashes. */
  readonly files: string[];
  readonly locks: string[];
}

const isHidden = (name: string): boolean => name.startsWith(".") || name === "node_modules";
const isCassetteName = (name: string): boolean =>
  name.endsWith(".json") && !name.startsWith("tokentape.config.");

/** The cassettes below a folder. A missing folder is empty. Links to folders are not followed. */
export function listFolder(root: string, below = "", onFolder?: (folder: string) => void): Listing {
  const listing: Listing = { files: [], locks: [] };
  const visit = (folder: string): void => {
    try {
      onFolder?.(folder);
      for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
        const path = folder ? `${folder}/${entry.name}` : entry.name;
        if (isHidden(entry.name)) continue;
        if (!entry.isDirectory()) {
          if (isCassetteName(entry.name)) listing.files.push(path);
        } else if (entry.name.endsWith(`.json${LOCK_SUFFIX}`)) listing.locks.push(path);
        else visit(path);
      }
    } catch (error) {
      if (error instanceof TapeError) throw error;
      if (codeOf(error) === "ENOENT") return;
      throw new TapeError(`cannot read the cassette folder ${join(root, folder)}: ${messageOf(error)}`);
    }
  };
  visit(below);
  return listing;
}

export interface FolderChanges {
  /** Added or edited. */
  changed(path: string): void;
  removed(path: string): void;
}

/**
 * Keeps a listing true. It watches each folder and no file: watcher libraries, and Node's own recursive
 * mode on Linux, stat or watch every file first, which for 10,000 cassettes takes longer than starting does.
 */
export class WatchedFolder {
  private readonly watchers = new Map<string, FSWatcher | undefined>();
  private readonly files = new Set<string>();
  private readonly touched = new Set<string>();
  private isClosed = false;

  constructor(
    private readonly root: string,
    private readonly changes: FolderChanges,
    private readonly notify: (message: string) => void,
  ) {
    this.relist("");
  }

  /** Notes a change of our own, which must show before the system reports it. */
  touch(path: string): void {
    this.touched.add(path);
  }

  /** Reports all that has changed since the last call. */
  settle(): void {
    // Nothing watches for a missing root to appear.
    if (!this.watchers.has("") && lstatSync(this.root, { throwIfNoEntry: false })) this.touched.add("");
    for (const path of this.touched) {
      this.examine(path);
      this.touched.delete(path);
    }
  }

  close(): void {
    this.isClosed = true;
    for (const watcher of this.watchers.values()) watcher?.close();
  }

  private examine(path: string): void {
    const stats = lstatSync(join(this.root, path), { throwIfNoEntry: false });
    if (stats?.isDirectory() || path === "" || this.watchers.has(path)) {
      this.relist(path);
    } else if (stats && isCassetteName(posix.basename(path))) {
      this.files.add(path);
      this.changes.changed(path);
    } else if (this.files.delete(path)) {
      this.changes.removed(path);
    }
  }

  private relist(folder: string): void {
    const isBelow = (path: string): boolean =>
      folder === "" || path === folder || path.startsWith(`${folder}/`);
    const before = this.watchers.has(folder) ? [...this.files].filter(isBelow) : [];
    for (const [path, watcher] of this.watchers.has(folder) ? this.watchers : []) {
      if (!isBelow(path)) continue;
      watcher?.close();
      this.watchers.delete(path);
    }
    const { files } = listFolder(this.root, folder, (path) => this.watch(path));
    const present = new Set(before.length ? files : []);
    for (const path of before) if (!present.has(path) && this.files.delete(path)) this.changes.removed(path);
    for (const path of files) {
      this.files.add(path);
      this.changes.changed(path);
    }
  }

  private watch(folder: string): void {
    if (this.isClosed) return;
    const path = join(this.root, folder);
    const onEvent = (_kind: string, name: string | null): void => {
      // A folder that is itself removed or replaced reports its own name.
      if (name === null || path.endsWith(name)) this.touched.add(folder);
      if (name && !isHidden(name) && !/\.json\.(?:lock|\d+)$/.test(name))
        this.touched.add(posix.join(folder, name));
    };
    try {
      const watcher = watch(path, { persistent: false }, onEvent).on("error", () => this.touched.add(folder));
      this.watchers.set(folder, watcher);
    } catch (error) {
      if (codeOf(error) === "ENOENT") throw error;
      this.watchers.set(folder, undefined);
      this.notify(`changes in ${path} will not be seen: ${messageOf(error)}`);
    }
  }
}

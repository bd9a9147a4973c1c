import { existsSync, type FSWatcher, lstatSync, readdirSync, realpathSync, statSync, watch } from "node:fs";
import { join, posix, sep } from "node:path";
import { codeOf, messageOf, TapeError } from "../support/errors.js";

/** It stands in a folder while a writer changes the cassettes there. */
export const LOCK_NAME = ".tokentape-lock";

export interface FolderListing {
  /** Paths inside the root, with forward slashes. */
  readonly files: string[];
  readonly lockedFolders: string[];
  /** Those of the files that are links. */
  readonly links: string[];
}

const isHidden = (name: string): boolean => name.startsWith(".") || name === "node_modules";
export const isCassetteName = (name: string): boolean =>
  /\.json$/i.test(name) && !isHidden(name) && !name.startsWith("tokentape.config.");

/** Whether a path is a folder, or a link to one that leads to no folder above it. */
function isFolderToEnter(root: string, path: string): boolean {
  if (!existsSync(join(root, path)) || !statSync(join(root, path)).isDirectory()) return false;
  const real = (inside: string): string => realpathSync.native(join(root, inside)) + sep;
  const steps = path.split("/");
  return steps.every((_step, depth) => !real(steps.slice(0, depth).join("/")).startsWith(real(path)));
}

/** The cassettes below a folder. A missing folder is empty. */
export function listFolder(root: string, below = "", onFolder?: (folder: string) => void): FolderListing {
  const listing: FolderListing = { files: [], lockedFolders: [], links: [] };
  const visit = (folder: string): void => {
    try {
      onFolder?.(folder);
      for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
        const path = folder ? `${folder}/${entry.name}` : entry.name;
        if (entry.name === LOCK_NAME) listing.lockedFolders.push(folder);
        if (isHidden(entry.name)) continue;
        const isLink = entry.isSymbolicLink();
        if (!(isLink ? isFolderToEnter(root, path) : entry.isDirectory())) {
          if (!isCassetteName(entry.name)) continue;
          listing.files.push(path);
          if (isLink) listing.links.push(path);
        } else visit(path);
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
 * Keeps a listing true. It watches folders and links only: watcher libraries, and Node's own recursive
 * mode on Linux, stat or watch every file first, which for 10,000 cassettes takes longer than starting does.
 */
export class WatchedFolder {
  private readonly watchers = new Map<string, FSWatcher | undefined>();
  /** A change to what a link leads to does not show in the link's folder. */
  private readonly linkWatchers = new Map<string, FSWatcher>();
  private readonly unwatchedLinks = new Set<string>();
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
    for (const path of this.unwatchedLinks) if (existsSync(join(this.root, path))) this.touched.add(path);
    for (const path of this.touched) {
      this.examine(path);
      this.touched.delete(path);
    }
  }

  close(): void {
    this.isClosed = true;
    for (const watcher of [...this.watchers.values(), ...this.linkWatchers.values()]) watcher?.close();
  }

  private examine(path: string): void {
    const stats = lstatSync(join(this.root, path), { throwIfNoEntry: false });
    this.unwatchLink(path);
    const isFolder = stats?.isSymbolicLink() ? isFolderToEnter(this.root, path) : stats?.isDirectory();
    if (isFolder || path === "" || this.watchers.has(path)) {
      this.relist(path);
    } else if (stats && isCassetteName(posix.basename(path))) {
      if (stats.isSymbolicLink()) this.watchLink(path);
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
    const { files, links } = listFolder(this.root, folder, (path) => this.watch(path));
    for (const path of before) this.unwatchLink(path);
    for (const path of links) this.watchLink(path);
    const present = new Set(before.length ? files : []);
    for (const path of before) if (!present.has(path) && this.files.delete(path)) this.changes.removed(path);
    for (const path of files) {
      this.files.add(path);
      this.changes.changed(path);
    }
  }

  private watchLink(path: string): void {
    if (this.isClosed) return;
    const touch = (): void => this.touch(path);
    try {
      this.linkWatchers.set(
        path,
        watch(join(this.root, path), { persistent: false }, touch).on("error", touch),
      );
    } catch {
      // It is looked at anew before each request.
      this.unwatchedLinks.add(path);
    }
  }

  private unwatchLink(path: string): void {
    this.linkWatchers.get(path)?.close();
    this.linkWatchers.delete(path);
    this.unwatchedLinks.delete(path);
  }

  private watch(folder: string): void {
    if (this.isClosed) return;
    const path = join(this.root, folder);
    const onEvent = (_kind: string, name: string | null): void => {
      // A folder that is itself removed or replaced reports its own name.
      if (name === null || path.endsWith(name)) this.touched.add(folder);
      if (name && !isHidden(name)) this.touched.add(posix.join(folder, name));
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

import { existsSync, readdirSync, realpathSync, rmdirSync, statSync, unlinkSync } from "node:fs";
import { join, posix } from "node:path";
import { listFolder } from "../../cassettes/folder.js";

/** The files of a cassette folder before a run. One that appears or changes later is never taken for unused. */
export class FolderSnapshot {
  private readonly stamps = new Map<string, string>();

  constructor(private readonly root: string) {
    for (const path of listFolder(root).files) this.stamps.set(path, this.stampOf(path));
  }

  /** `reported` are absolute paths, by which a server may have reached the files through links. */
  divide(reported: Iterable<string>): { used: string[]; unused: string[] } {
    const real = (path: string): string => (existsSync(path) ? realpathSync.native(path) : path);
    const usedFiles = new Set([...reported].map(real));
    const used: string[] = [];
    const unused: string[] = [];
    for (const path of this.stamps.keys()) {
      if (usedFiles.has(real(join(this.root, path)))) used.push(path);
      else if (this.isUnchanged(path)) unused.push(path);
    }
    return { used, unused };
  }

  /** Deletes a file if it is still as it was. Says whether it did. */
  remove(path: string): boolean {
    if (!this.isUnchanged(path)) return false;
    unlinkSync(join(this.root, path));
    return true;
  }

  /** Removes the folders that held these files, if nothing else is in them. */
  tidy(paths: readonly string[]): void {
    for (const start of new Set(paths.map(posix.dirname))) {
      for (let folder = start; folder !== "."; folder = posix.dirname(folder)) {
        const absolute = join(this.root, folder);
        if (!existsSync(absolute) || readdirSync(absolute).length > 0) break;
        rmdirSync(absolute);
      }
    }
  }

  private isUnchanged(path: string): boolean {
    return this.stamps.get(path) === this.stampOf(path);
  }

  private stampOf(path: string): string {
    const absolute = join(this.root, path);
    if (!existsSync(absolute)) return "missing";
    const { ino, size, mtimeMs } = statSync(absolute);
    return `${ino} ${size} ${mtimeMs}`;
  }
}

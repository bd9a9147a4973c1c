import { existsSync, lstatSync, readdirSync, realpathSync, rmdirSync, statSync } from "node:fs";
import { dirname, join, posix, sep } from "node:path";
import { listFolder } from "../../cassettes/folder.js";
import { addressOf, partsOf } from "../../cassettes/turn.js";
import { Groups } from "../../support/groups.js";

const real = (path: string): string => (existsSync(path) ? realpathSync.native(path) : path);

/** The files of a cassette folder before a run. One that appears or changes later is never taken for unused. */
export class FolderSnapshot {
  private readonly stamps = new Map<string, string>();

  constructor(private readonly root: string) {
    for (const path of listFolder(root).files) this.stamps.set(path, this.stampOf(path));
  }

  /** The turns of its files that a server reported. It gives absolute addresses, and may have gone through links. */
  among(reported: readonly string[]): Set<string> {
    const numbers = new Groups<string, number>();
    for (const { cassette, number } of [...new Set(reported)].map(partsOf))
      numbers.add(real(cassette), number);
    const addresses = [...this.stamps.keys()].flatMap((path) =>
      numbers.of(real(join(this.root, path))).map((number) => addressOf(path, number)),
    );
    return new Set(addresses);
  }

  /** The files that are as they were. A linked folder that lies elsewhere may serve other suites, and is left out. */
  deletable(): string[] {
    const inside = real(this.root) + sep;
    const isInside = (path: string): boolean =>
      (real(dirname(join(this.root, path))) + sep).startsWith(inside);
    return [...this.stamps.keys()].filter((path) => this.isUnchanged(path) && isInside(path));
  }

  /** Removes the folders that held these files, if nothing else is in them. */
  tidy(paths: readonly string[]): void {
    for (const start of new Set(paths.map(posix.dirname))) {
      for (let folder = start; folder !== "."; folder = posix.dirname(folder)) {
        const absolute = join(this.root, folder);
        const isFolder = lstatSync(absolute, { throwIfNoEntry: false })?.isDirectory();
        if (!isFolder || readdirSync(absolute).length > 0) break;
        rmdirSync(absolute);
      }
    }
  }

  isUnchanged(path: string): boolean {
    return this.stamps.get(path) === this.stampOf(path);
  }

  private stampOf(path: string): string {
    const absolute = join(this.root, path);
    if (!existsSync(absolute)) return "missing";
    const { ino, size, mtimeMs } = statSync(absolute);
    return `${ino} ${size} ${mtimeMs}`;
  }
}

import { readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { join, posix } from "node:path";
import { LIMITS, megabytes } from "../support/limits.js";
import { isCassetteName } from "./folder.js";

/** Where cassettes are read from, such as a folder or a commit. Paths lie inside it, with forward slashes. */
export interface CassetteSource {
  /** The cassettes directly in a folder, in the order of their names. */
  list(folder: string): string[];
  /** Changes when the file does. `undefined` if there is no such file. */
  stampOf(path: string): string | undefined;
  read(path: string): { readonly text: string; readonly stamp: string };
}

const stampFrom = ({ ino, size, ctimeMs }: Stats): string => `${ino} ${size} ${ctimeMs}`;

function orNothing<Result>(attempt: () => Result): Result | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}

export function folderSource(root: string): CassetteSource {
  return {
    list: (folder) =>
      (orNothing(() => readdirSync(join(root, folder))) ?? [])
        .filter(isCassetteName)
        .sort()
        .map((name) => posix.join(folder, name)),
    stampOf(path) {
      const stats = orNothing(() => statSync(join(root, path), { throwIfNoEntry: false }));
      return stats && stampFrom(stats);
    },
    read(path) {
      const file = join(root, path);
      const stats = statSync(file);
      // A pipe might never end.
      if (!stats.isFile()) throw new Error("it is not a file");
      if (stats.size > LIMITS.cassetteBytes) throw new Error(`it is over ${megabytes(LIMITS.cassetteBytes)}`);
      return { text: readFileSync(file, "utf8"), stamp: stampFrom(stats) };
    },
  };
}

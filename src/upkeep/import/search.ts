import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { hintOf } from "../../cassettes/names.js";
import { TapeError } from "../../core/errors.js";

const RECORDING_NAME = /\.(?:har|ya?ml|json)(?:\.gz)?$/i;

function filesBelow(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return filesBelow(path);
      return RECORDING_NAME.test(entry.name) ? [path] : [];
    });
}

/** A file that is named twice is read once. Searching a folder passes over our own cassettes. */
export function findRecordings(given: readonly string[], cassetteFolder: string): string[] {
  const real = (path: string): string => (existsSync(path) ? realpathSync(path) : path);
  const ownFolder = real(cassetteFolder) + sep;
  const isOwn = (path: string): boolean =>
    hintOf(path.replaceAll(sep, "/")) !== undefined && real(path).startsWith(ownFolder);
  const files = given.flatMap((path) => {
    if (!existsSync(path) || !statSync(path).isDirectory()) return [path];
    const found = filesBelow(path).filter((file) => !isOwn(file));
    if (found.length === 0) throw new TapeError(`${path} holds no .har, .yaml, .yml or .json file to import`);
    return found.sort();
  });
  return [...new Map(files.map((path) => [real(path), path])).values()];
}

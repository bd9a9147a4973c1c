import { readFileSync, statSync } from "node:fs";
import { relative } from "node:path";
import { megabytes } from "./limits.js";

/** An absolute path as the user would type it. */
export function pathLabel(absolute: string): string {
  const fromHere = relative(process.cwd(), absolute) || ".";
  return fromHere.startsWith("..") ? absolute : fromHere;
}

/** Refuses, before reading, what is too large or is no regular file: a pipe might never end. */
export function readFileWithin(path: string, mostBytes: number): Buffer {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Error("it is not a file");
  if (stats.size > mostBytes) throw new Error(`it is over ${megabytes(mostBytes)}`);
  return readFileSync(path);
}

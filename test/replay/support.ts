import { scratchFolder, writeFile } from "../support/folders.js";
import { tapeFor } from "../support/http.js";

export const MISS = /has no cassette/;

/** A new folder that holds these files, by name. */
export function folderWith(files) {
  const cassettes = scratchFolder();
  for (const [name, content] of Object.entries(files)) writeFile(cassettes, name, content);
  return cassettes;
}

export function serving(files, options = {}) {
  return tapeFor({ cassettes: folderWith(files), ...options });
}

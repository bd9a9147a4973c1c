import { realpathSync } from "node:fs";
import { resolve, sep } from "node:path";
import { codeOf, messageOf, TapeError } from "../../support/errors.js";
import { readFileWithin } from "../../support/files.js";
import { LIMITS } from "../../support/limits.js";

/** A body that a tool keeps in a file of its own. A recording must not be able to pull in a file from elsewhere. */
export function attachedBody(name: string, folder: string, folderLabel: string): Buffer {
  try {
    const root = realpathSync(folder);
    const path = realpathSync(resolve(root, name));
    if (!path.startsWith(root + sep)) throw new Error(`it is outside ${folderLabel}`);
    return readFileWithin(path, LIMITS.captureBytes);
  } catch (error) {
    const reason = codeOf(error) === "ENOENT" ? `no such file in ${folderLabel}` : messageOf(error);
    throw new TapeError(`a body is in ${name}, which cannot be read: ${reason}`);
  }
}

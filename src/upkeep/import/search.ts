import { closeSync, existsSync, openSync, readdirSync, readSync, realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { folderName, hintOf } from "../../cassettes/names.js";
import { TapeError } from "../../support/errors.js";

const RECORDING_NAME = /\.(?:har|ya?ml|json|toml)(?:\.gz)?$/i;
/** pytest-recording leaves the extension off a cassette that a marker names, and a test's id may have dots in it. */
const OPENING = /^\W{0,20}(?:version\W+\d\W+)?(?:(?:http_)?interactions|log)"? ?:/;
/** Playwright keeps a HAR's bodies beside it, each named by its SHA-1. */
const ATTACHED_BODY = /^[0-9a-f]{40}\./;
/** WireMock keeps its bodies in `__files`. */
const PASSED_OVER = /^(?:node_modules|__pycache__|__files)$/;
/** Such a folder says only that it holds recordings. */
const TOOLS_FOLDER = /^(?:(?:vcr_)?cassettes|_?vcr)$/;

export interface ForeignFile {
  readonly file: string;
  /** Set if it was found in a folder, and not named itself. */
  readonly isFound: boolean;
  /** Where its exchanges go, inside the cassette folder. */
  readonly folder: string;
}

function opensAsRecording(path: string): boolean {
  const start = Buffer.alloc(100);
  try {
    const file = openSync(path, "r");
    readSync(file, start);
    closeSync(file);
  } catch {
    return false;
  }
  return OPENING.test(start.toString());
}

function filesBelow(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith(".") && !PASSED_OVER.test(name))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return filesBelow(path);
      if (ATTACHED_BODY.test(entry.name)) return [];
      return RECORDING_NAME.test(entry.name) || (entry.isFile() && opensAsRecording(path)) ? [path] : [];
    });
}

/**
 * The file's path from the working folder, so that it is the same however the file was named: `tests/cassettes/a/b.yaml`
 * gives `tests/a/b`. For a file elsewhere, the path starts with what was named.
 */
function stepsOf(file: string, given: string): string[] {
  const fromHere = relative(process.cwd(), file);
  const isElsewhere = fromHere.startsWith(`..${sep}`) || isAbsolute(fromHere);
  const steps = (isElsewhere ? relative(dirname(resolve(given)), file) : fromHere).split(sep);
  const name = (steps.pop() as string).replace(RECORDING_NAME, "");
  return [...steps.filter((step) => !TOOLS_FOLDER.test(step)), name];
}

/** A file that is named twice is read once. Searching a folder passes over our own cassettes. */
export function findRecordings(given: readonly string[], cassetteFolder: string): ForeignFile[] {
  const real = (path: string): string => (existsSync(path) ? realpathSync(path) : path);
  const ownFolder = real(cassetteFolder) + sep;
  const isOwn = (path: string): boolean =>
    hintOf(path.replaceAll(sep, "/")) !== undefined && real(path).startsWith(ownFolder);
  const filesOf = (path: string): string[] => {
    if (!existsSync(path) || !statSync(path).isDirectory()) return [path];
    const found = filesBelow(path).filter((file) => !isOwn(file));
    if (found.length === 0) throw new TapeError(`${path} holds no file to import`);
    return found.sort();
  };
  const files = new Map(given.flatMap((path) => filesOf(path).map((file) => [real(file), { file, path }])));
  const uses = new Map<string, number>();
  return Array.from(files.values(), ({ file, path }) => {
    const steps = stepsOf(file, path);
    // Some file systems do not tell upper case from lower.
    const key = steps.join("/").toLowerCase();
    const use = (uses.get(key) ?? 0) + 1;
    uses.set(key, use);
    if (use > 1) steps.push(`${steps.pop()} #${use}`);
    return { file, isFound: file !== path, folder: steps.map(folderName).join("/") };
  });
}

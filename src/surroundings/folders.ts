import { lazy } from "../core/lazy.js";
import { matchesIn } from "../core/matches.js";
import { unicodeEscape } from "../core/printable.js";

export const FOLDER_KINDS = ["working", "home", "temp", "tempRoot"] as const;
export type FolderKind = (typeof FOLDER_KINDS)[number];

const PATH_START = String.raw`(?:/|[A-Za-z]:[\\/])`;
/** A path starts a word. In JSON held inside a string, so does one after an escape such as \n. */
export const WORD_START = String.raw`(?:(?<![\w.-])|(?<=\\[nrt]))`;
export const NAME_END = String.raw`(?![\w-]|\.\w)`;

const NAMING =
  "cwd|workdir|(?:working|current|project) (?:directory|folder|dir)|(?:workspace|project) root(?: folder)?";
/** A path that is closed by a tag or a quote can have spaces in it. So can one that fills its line. */
const STATED_PATH = String.raw`(?<=[>"'\x60])${PATH_START}[^\n<"'\x60]{1,500}(?=[<"'\x60])|${PATH_START}(?:[^\s<>"'\x60,;()]| (?=[^\s/\\]{1,100}[/\\])){0,500}[^\s<>"'\x60,;().:/\\]`;
const statement = lazy(
  () => new RegExp(String.raw`\b(?:${NAMING})(?: is)?[\s:=>*"'\x60]{1,6}(${STATED_PATH})`, "gi"),
);

/** The working folders that a text states, as agents do: `<cwd>/app</cwd>`, `Working directory: /app`. */
export function statedFolders(text: string): string[] {
  return matchesIn(text, statement()).map(([, path = ""]) => path.replace(/(?<=.)[\\/]+$/, ""));
}

/** The home folder that a path lies in, going by the usual places. */
export function homeOf(path: string): string | undefined {
  return /^(?:\/home\/|\/Users\/|[A-Za-z]:\\Users\\)[^\\/]+|^\/root(?=\/|$)/.exec(path)?.[0];
}

export function escaped(text: string): string {
  return text.replace(/[^\w/]/g, unicodeEscape);
}

const TEMP_ROOT = String.raw`(?:/private)?(?:/var/folders/[^/\s]+/[^/\s]+/T|(?:/var)?/tmp)|[A-Za-z]:\\{1,2}Users\\{1,2}[^\\]+\\{1,2}AppData\\{1,2}Local\\{1,2}Temp`;
const NAME = String.raw`(?:/|\\{1,2})[\w.@+-]{0,200}[\w-]`;

/** One of these is in every usual temp root. To look for them is far quicker than to run the pattern. */
export const TEMP_MARKS = ["/tmp", "/var/folders/", "AppData"];

/** Matches a temp root, and up to four names below it. */
export function tempPathPattern(ownRoot?: string): RegExp {
  const roots = ownRoot ? `${escaped(ownRoot)}|${TEMP_ROOT}` : TEMP_ROOT;
  return new RegExp(`${WORD_START}(${roots})((?:${NAME}){1,4})`, "g");
}

export const MKDTEMP_END = /[-_.][A-Za-z0-9]{6}$/;
const WORD_LIKE = /^(?:[a-z]*(?:[A-Z][a-z]{2,})?|[a-z]{3,}[A-Z][a-z]?|[A-Z]+)\d*$/;

/** The names that mkdtemp, mktemp, Python's tempfile, pytest and Go give. A file's name is data, unless it is Python's. */
export function looksRandom(path: string): boolean {
  const name = path.slice(path.search(/[^\\/]*$/));
  if (/^(?:tmp[a-z0-9_]{8}(?:\.\w+)?|tmp\.\w{10}|\.tmp\w{6}|pytest-\d+|popen-gw\d+)$/.test(name))
    return !/^tmp_[a-z_]+(?:\.|$)/.test(name);
  if (/\.[a-z]\w{0,3}$/.test(name)) return false;
  if (/\d{9}$|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/.test(name)) return true;
  const [, separator, suffix] = /([-_.]?)([A-Za-z0-9]{6,})$/.exec(name) ?? [];
  if (!suffix || WORD_LIKE.test(suffix)) return false;
  // Words run together have capitals too, but each is followed by small letters.
  if (/^[a-z]*(?:[A-Z][a-z]{2,})+\d*$/.test(suffix)) return false;
  return separator !== "" || /[A-Z].*[A-Z]/.test(suffix.slice(-6));
}

/** The folders on the way to a match of `tempPathPattern`, outermost first. */
export function foldersAlong([, root = "", below = ""]: RegExpMatchArray): string[] {
  // pytest's worker and run are part of its random name, so the folders above them are passed over.
  const skipped = /^.pytest-of-[^\\/]+(?:.{1,2}pytest-\d+(?=.{1,2}popen-gw))?/.exec(below)?.[0].length ?? 0;
  const ends = Array.from(below.matchAll(/[^\\/]+/g), ({ 0: name, index }) => index + name.length);
  return ends.filter((end) => end > skipped).map((end) => root + below.slice(0, end));
}

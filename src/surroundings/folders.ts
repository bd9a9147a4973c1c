import { lazy } from "../support/lazy.js";
import { matchesIn } from "../support/matches.js";
import { unicodeEscape } from "../support/printable.js";
import { STATES_FOLDER, TEMP_NAMES } from "./patterns.js";

export const FOLDER_KINDS = ["working", "home", "temp", "tempRoot"] as const;
export type FolderKind = (typeof FOLDER_KINDS)[number];

const PATH_START = String.raw`(?:/|[A-Za-z]:[\\/])`;
/** A path starts a word, or follows a flag such as -I. In JSON held inside a string, it may follow an escape such as \n. */
const WORD_START = String.raw`(?:(?<![\w.-])|(?<=\\[nrt]|\s-[A-Za-z]|^-|\n-))`;
const NAME_END = String.raw`(?![\p{L}\p{N}_-]|\.\w)`;

/** A path that is closed by a tag or a quote can have spaces in it. So can one that fills its line after a colon. */
const STATED_PATH = [
  String.raw`(?<=[>"'\x60])${PATH_START}[^\n<"'\x60]{1,500}(?=[<"'\x60])`,
  String.raw`(?<=[:-] )${PATH_START}(?:[^\s<>"'\x60,;]| (?![/\s]|[A-Za-z]:|[^\s/\\]{1,100} [^\s/\\]{1,100} )(?<![.:] )){0,500}[^\s<>"'\x60,;.:](?=\r?\n|$)(?<! (?:and|or) [^\n]{0,500})`,
  String.raw`${PATH_START}(?:[^\s<>"'\x60,;()]| (?=[^\s/\\]{1,100}[/\\])){0,500}[^\s<>"'\x60,;().:/\\]`,
].join("|");
const statement = lazy(
  () => new RegExp(String.raw`\b(?:${STATES_FOLDER})[\s:=>*"'\x60]{1,6}(${STATED_PATH})`, "gi"),
);

export function isWindowsPath(path: string): boolean {
  return /^[A-Za-z]:[\\/]/.test(path);
}

export function isAbsolutePath(path: string): boolean {
  return path.startsWith("/") || isWindowsPath(path);
}

/** A path that was found in JSON has its backslashes doubled. */
export function unescapedPath(path: string): string {
  return path.replace(/\\{2,}/g, "\\");
}

export function withForwardSlashes(text: string): string {
  return text.replace(/\\+/g, "/");
}

/** One spelling for a path. Windows programs differ in their separators, and in the case of a drive. */
export function folderKey(path: string): string {
  return withForwardSlashes(path).replace(/^[a-z](?=:)/, (drive) => drive.toUpperCase());
}

export function isInside(path: string, folder: string): boolean {
  return path.startsWith(folder) && /[\\/]/.test(path.charAt(folder.length));
}

/** Quick, and errs towards yes. */
export function mayMention(text: string, folder: string): boolean {
  if (!isWindowsPath(folder)) return text.includes(folder);
  return /:[\\/]/.test(text) && withForwardSlashes(text).includes(withForwardSlashes(folder.slice(1)));
}

/** The working folders that a text states, as agents do: `<cwd>/app</cwd>`, `Working directory: /app`. */
export function statedFolders(text: string): string[] {
  return matchesIn(text, statement()).flatMap(([, stated = ""]) => {
    const path = unescapedPath(stated).replace(/(?<=.)[\\/]+$/, "");
    // Its last name may have a space in it, or the line may go on with a remark.
    const short = path.replace(/ [^\\/]*$/, "");
    return short === path ? path : [path, short];
  });
}

/** The home folder that a path lies in, going by the usual places. */
export function homeOf(path: string): string | undefined {
  return /^(?:\/home\/|\/Users\/|[A-Za-z]:[\\/]Users[\\/])[^\\/]+|^\/root(?=\/|$)/.exec(path)?.[0];
}

export function escaped(text: string): string {
  return text.replace(/[^\w/]/g, unicodeEscape);
}

/** Finds these folders where a path starts with them. A Windows one may be spelled with any separator. */
export function folderPattern(folders: Iterable<string>): RegExp {
  const sources = [...folders]
    .sort((one, other) => other.length - one.length)
    .map((folder) =>
      isWindowsPath(folder)
        ? folder
            .split(/[\\/]+/)
            .map(escaped)
            .join(String.raw`(?:\\{1,4}|/)`)
            .replace(/^./, (drive) => `[${drive.toUpperCase()}${drive.toLowerCase()}]`)
        : escaped(folder),
    );
  return new RegExp(`${WORD_START}(?:${sources.join("|") || "(?!)"})${NAME_END}`, "gu");
}

const TEMP_ROOT = String.raw`(?:/private)?(?:/var/folders/[^/\s]+/[^/\s]+/T|(?:/var)?/tmp)|[A-Za-z]:[\\/]{1,2}Users[\\/]{1,2}[^\\/]+[\\/]{1,2}AppData[\\/]{1,2}Local[\\/]{1,2}Temp`;
const NAME = String.raw`(?:/|\\{1,2})[\w.@+-]{0,200}[\w-]`;

/** One of these is in every usual temp root. To look for them is far quicker than to run the pattern. */
export const TEMP_MARKS = ["/tmp", "/var/folders/", "AppData"];

/** Matches a temp root, and up to four names below it. */
export function tempPathPattern(ownRoot?: string): RegExp {
  const roots = ownRoot ? `${escaped(ownRoot)}|${TEMP_ROOT}` : TEMP_ROOT;
  return new RegExp(`${WORD_START}(${roots})((?:${NAME}){1,4})`, "g");
}

const toolsName = lazy(() => new RegExp(String.raw`[\\/](?:${TEMP_NAMES})$`));

const nameOf = (path: string): string => path.slice(path.search(/[^\\/]*$/));

/** Whether a path below a temp root has a name that only a tool gives. `tmp_results` and `tmporder001` could be anyone's. */
export function hasToolsName(path: string): boolean {
  return toolsName().test(path) && !/^\.?tmp\.?[a-z_]*\d*(?:\.|$)(?!\w{10})/.test(nameOf(path));
}

/** An uploaded temp file's name, without the part that differs in each run. */
export function withoutRandomName(filename: string): string {
  return toolsName().test(`/${filename}`) ? filename.replace(/^\.?tmp\.?\w+/, "tmp") : filename;
}

/** Node's mkdtemp adds six characters to a prefix, Python's eight, and Go's digits to a test's name. */
const RANDOM_ENDS = [/[A-Za-z0-9]{6}$/, /[a-z0-9_]{8}$/, /(?<=^Test\w*\D)\d{6,10}$/];

/** Whether mkdtemp could have given this name. An end of digits alone is a number, and not noise. */
export function mayBeRandom(path: string): boolean {
  const name = nameOf(path);
  if (/\d{6}$/.test(name) && !name.startsWith("Test")) return false;
  return toolsName().test(path) || RANDOM_ENDS.some((end) => end.test(name));
}

/** Whether the call that made a recorded temp folder could have made this one too. */
export function isOfSameMake(recorded: string, sent: string): boolean {
  if (toolsName().test(recorded)) return toolsName().test(sent);
  const [one, other] = [nameOf(recorded), nameOf(sent)];
  const hasSamePrefix = (end: RegExp): boolean =>
    end.test(one) && end.test(other) && one.replace(end, "") === other.replace(end, "");
  return mayBeRandom(recorded) && RANDOM_ENDS.some(hasSamePrefix);
}

/** The folders on the way to a match of `tempPathPattern`, outermost first. */
export function foldersAlong([, root = "", below = ""]: RegExpMatchArray): string[] {
  // pytest's worker and run are part of its random name, so the folders above them are passed over.
  const skipped =
    /^.{1,2}pytest-of-[^\\/]+(?:.{1,2}pytest-\d+(?=.{1,2}popen-gw))?/.exec(below)?.[0].length ?? 0;
  // Each test's own folder in pytest's has mkdtemp's mode, and a name that says which test it is.
  const depth = skipped > 0 ? 1 : undefined;
  const ends = Array.from(below.matchAll(/[^\\/]+/g), ({ 0: name, index }) => index + name.length);
  return ends
    .filter((end) => end > skipped)
    .slice(0, depth)
    .map((end) => unescapedPath(root + below.slice(0, end)));
}

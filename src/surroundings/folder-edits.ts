import type { Replacement } from "../redaction/segments.js";
import { tryParse } from "../support/json.js";
import { stringEnd } from "../support/json-text.js";
import { matchesIn } from "../support/matches.js";
import { folderKey, folderPattern, isWindowsPath, mayMention } from "./folders.js";
import {
  isFolderMeant,
  lineAfter,
  lineBefore,
  type Mention,
  mayBeAnotherPath,
  type PathPlace,
  placeOf,
} from "./path-places.js";

/** A path of these needs no quoting anywhere. */
const PLAIN = /^(?:[A-Za-z]:)?[\p{L}\p{N}_./\\@+-]+$/u;
/** One of these is safe between any quotes. */
const QUOTABLE = /^(?:[A-Za-z]:)?[\p{L}\p{N}_./\\@+ (),~=-]+$/u;
/** A command with one of these may read its words a second time, when our quotes are gone. */
const READS_AGAIN =
  /[$`#]|<<|(?<![\w./-])(?:eval|ssh|xargs|alias|watch|su|make|cmd|powershell|pwsh|\w{0,2}sh)\b|\/sh\b|\/bash\b/;
/** A script with one of these may hand a quoted path to a shell without its quotes. */
const USES_A_SHELL = /\$\{?\w|\b(?:system|popen|exec|execSync)\(|shell ?[=:] ?true/i;
/** The rest of a path after its folder, as far as it surely goes. */
function tailAfter(folder: string, rest: string): string {
  // Where separators are doubled, a single backslash is an escape.
  const separator = `/${isWindowsPath(folder) ? `|${/\\*/.exec(folder.slice(2))?.[0].replaceAll("\\", "\\\\") || "/"}` : ""}`;
  const letter = String.raw`[^\s"'\x60<>|;,:()\\/]`;
  const name = `${letter}+(?:(?: ${letter}+){1,3}(?=\\\\))?`;
  return new RegExp(`^(?:(?:${separator})(?:${name}|(?= |$)))*`).exec(rest)?.[0] as string;
}

/** Whether routes and import aliases may start as a folder does. */
export const isLikeARoute = (folder: string): boolean => /^(?:\/(?:app|src|api))?\/[^/]*$/.test(folder);

export function shellQuoted(path: string): string {
  return `'${path.replaceAll("'", "'\\''")}'`;
}

/** How a folder must be written in a place, or `undefined` if no way is sure to be safe. */
function spelled(folder: string, mention: Mention, place: PathPlace): string | undefined {
  if (place.kind === "url") return isWindowsPath(folder) ? undefined : encodeURI(folder);
  if (PLAIN.test(folder) || place.kind === "value" || place.kind === "sentence") return folder;
  if (place.kind === "quoted")
    return QUOTABLE.test(folder) && !USES_A_SHELL.test(mention.text) ? folder : undefined;
  if (place.kind !== "shell" || READS_AGAIN.test(place.command)) return undefined;
  // Windows has three shells, and they share only the double quote.
  if (!place.quote) return isWindowsPath(folder) ? undefined : shellQuoted(folder);
  const isAlone = lineBefore(mention).endsWith(place.quote) && !/^[^"']*\s/.test(lineAfter(mention));
  return isAlone && QUOTABLE.test(folder) ? folder : undefined;
}

/** The separator for a folder. Where a backslash may be an escape, Windows takes a slash too. */
function separatorFor(folder: string, found: string, place: PathPlace): string {
  if (!folder.includes("\\")) return "/";
  if (isWindowsPath(found)) return /\\+|\//.exec(found)?.[0] as string;
  const isLiteral =
    place.kind === "quoted" ? place.quote === ">" : ["value", "sentence"].includes(place.kind);
  return isLiteral ? "\\" : "/";
}

/** Where each character of a JSON string's text starts in the string as it is written, and then where the last ends. */
function offsetsIn(literal: string): number[] {
  return Array.from(literal.matchAll(/\\u.{4}|\\.|./gs), ({ index }) => index).slice(1);
}

/** Puts the client's folders in place of the recorded ones, in the texts of an answer. */
export class FolderEdits {
  /** Why a folder was left as it was recorded, if one was. The answer is then not fit to be sent. */
  problem: string | undefined;
  private readonly pattern: RegExp;
  /** By the recorded folder's key. */
  private readonly folders: Map<string, string>;

  constructor(folders: readonly (readonly [recorded: string, sent: string])[]) {
    this.folders = new Map(folders.map(([recorded, sent]) => [folderKey(recorded), sent]));
    this.pattern = folderPattern(this.folders.keys());
  }

  /** Whether any mention can be replaced as it stands, with no regard to the text around it. */
  get isPlain(): boolean {
    return [...this.folders].every(
      ([recorded, sent]) =>
        !isLikeARoute(recorded) && !isWindowsPath(recorded) && !isWindowsPath(sent) && PLAIN.test(sent),
    );
  }

  /** In order. `field` is the name of the JSON field that holds the text. */
  in(text: string, field: string): Replacement[] {
    if (![...this.folders.keys()].some((folder) => mayMention(text, folder))) return [];
    const { isPlain } = this;
    if (!isPlain && /^\s*[[{]/.test(text) && tryParse(text) !== undefined) return this.inJson(text);
    const edits: Replacement[] = [];
    for (const { 0: found, index: start } of matchesIn(text, this.pattern)) {
      if (start < (edits.at(-1)?.end ?? 0) || this.isPartOfAnother(text, start)) continue;
      const end = start + found.length;
      const mention = { text, field, start, end };
      const edit =
        isPlain && !mayBeAnotherPath(mention)
          ? { start, end, text: this.folders.get(found) as string }
          : this.editOf(mention, found);
      if (edit) edits.push(edit);
    }
    return edits;
  }

  /** As in `$(pwd)/srv/shop`, `${BACKUP}/srv/shop` or `~/srv/shop`. */
  private isPartOfAnother(text: string, start: number): boolean {
    return (
      text[start] === "/" &&
      /[)}~*\u00c0-\u024f]$|\$\w+"$|\b[A-Z]:$/.test(text.slice(Math.max(0, start - 40), start))
    );
  }

  private inJson(json: string): Replacement[] {
    const edits: Replacement[] = [];
    // Beside a method, a path is a route.
    const isHttp = /"method"\s*:/.test(json);
    let field = "";
    for (let start = json.indexOf('"'); start !== -1; ) {
      const end = stringEnd(json, start);
      const literal = json.slice(start, end);
      const text = JSON.parse(literal) as string;
      const isName = /^\s*:/.test(json.slice(end, end + 20));
      const inner = this.in(text, isName || (isHttp && field === "path") ? "" : field);
      const offsets = inner.length > 0 ? offsetsIn(literal) : [];
      for (const edit of inner) {
        const [from, to] = [edit.start, edit.end].map((offset) => start + (offsets[offset] as number));
        edits.push({
          start: from as number,
          end: to as number,
          text: JSON.stringify(edit.text).slice(1, -1),
        });
      }
      if (isName) field = text;
      start = json.indexOf('"', end);
    }
    return edits;
  }

  private editOf(mention: Mention, found: string): Replacement | undefined {
    const { text, start, end } = mention;
    const folder = this.folders.get(folderKey(found)) as string;
    const place = placeOf(mention);
    const byName = !isLikeARoute(found) || isWindowsPath(found) || isFolderMeant(mention, place);
    if (byName === false) return undefined;
    const isMeant = byName && !mayBeAnotherPath(mention);
    const written =
      isMeant && !(place.kind === "url" && isWindowsPath(found))
        ? spelled(folder, mention, place)
        : undefined;
    if (written === undefined) {
      const words = JSON.stringify(lineBefore(mention).slice(-30) + found + lineAfter(mention).slice(0, 30));
      this.problem ??= isMeant
        ? `its answer has ${words}, where the folder ${JSON.stringify(folder)} cannot be written safely`
        : `its answer has ${words}, where ${found} may or may not be the folder of the recording`;
      return undefined;
    }
    if (!isWindowsPath(found) && !isWindowsPath(folder)) return { start, end, text: written };
    const rest = text.slice(end);
    const tail = place.kind === "value" ? rest : tailAfter(found, rest);
    const separator = separatorFor(folder, found, place);
    const respell = (path: string): string => path.replace(/\\+|\//g, () => separator);
    return {
      start,
      end: end + tail.length,
      text: (isWindowsPath(folder) ? respell(written) : written) + respell(tail),
    };
  }
}

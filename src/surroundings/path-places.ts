// What kind of place a path stands in, going by the text around it.

/** `value`: a whole string. `sentence`: prose. `quoted`: alone between quotes or tags. `code`: anywhere else. */
export type PathPlace =
  | { readonly kind: "value" | "sentence" | "code" | "url" }
  | { readonly kind: "quoted"; readonly quote: string }
  /** `quote` is the one that is open there, if any. */
  | { readonly kind: "shell"; readonly quote: string; readonly command: string };

/** A folder's name in a text. `field` is the name of the JSON field that holds the text. */
export interface Mention {
  readonly text: string;
  readonly field: string;
  readonly start: number;
  readonly end: number;
}

const SHELL_FIELD = /^(?:(?:shell|bash)_?)?(?:commands?|cmd|script|shell|bash)(?:_?line)?$/i;
/** A tool may hand such a field to a shell as it is. */
const MAY_BE_SPLIT = /^(?:args?|argv|flags|options)$/i;
const PATH_FIELD = /path|file|dir|folder|cwd|root|dest|source|target/i;
const COMMAND =
  /^\s*(?:\$ )?(?:sudo )?(?:rm|rmdir|cp|mv|cd|ls|cat|mkdir|touch|chmod|chown|ln|find|tar|git|head|tail|node|python3?|pytest|npm) /;
const SHELL_FENCE = /^(?:sh|bash|zsh|shell|console)\b/;
const BEFORE_A_PATH =
  /(?:(?:^|[.!?>] )(?!Run|Exec)[A-Z][a-z]+|\b(?:in|to|at|from|is|of|and|or|not|under|into|inside|see|file|folder|directory|wrote|read|created|edited|updated|saved|deleted|removed)|(?:[Ff]ile|[Ff]older|[Dd]irectory|[Pp]ath|root|cwd|to):) $/;
const SENTENCE = /^[\s*#>-]*(?:\d+\. )?(?:[A-Z](?![A-Z])|[<`]|(?:cwd|path|file|folder): )/;
/** Enough for any line that a person reads, and a bound on the work for each mention. */
const REACH = 2000;

export function lineBefore({ text, start }: Mention): string {
  const before = text.slice(Math.max(0, start - REACH), start);
  return before.slice(before.lastIndexOf("\n") + 1);
}

export function lineAfter({ text, end }: Mention): string {
  return text.slice(end, end + REACH).split("\n", 1)[0] as string;
}

export function isPathField(field: string): boolean {
  return PATH_FIELD.test(field);
}

/** The quote that is still open at the end of a shell command's start. */
function openQuote(start: string): string {
  return /["']/.exec(start.replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"/gs, ""))?.[0] ?? "";
}

/** The code block that a mention is in, if it is in one: its language, and its text on both sides. */
function fenceAround({ text, start, end }: Mention): { before: string; after: string } | undefined {
  const pieces = text.slice(0, start).split("```");
  if (pieces.length % 2 === 1) return undefined;
  return { before: pieces.at(-1) as string, after: text.slice(end).split("```", 1)[0] as string };
}

function shell(before: string, after: string): PathPlace {
  return { kind: "shell", quote: openQuote(before), command: `${before} ${after}` };
}

export function placeOf(mention: Mention): PathPlace {
  const { text, field, start, end } = mention;
  const [before, after] = [lineBefore(mention), lineAfter(mention)];
  if (/file:\/\/\/?$/.test(before)) return { kind: "url" };
  const isWhole = start === 0 && !text.includes("\n") && (isPathField(field) || !/\s/.test(after));
  // Alone in a command's field, it may be a command, or one of a list of arguments that no shell reads.
  if (SHELL_FIELD.test(field))
    return isWhole ? { kind: "code" } : shell(text.slice(0, start), text.slice(end));
  if (isWhole) return { kind: MAY_BE_SPLIT.test(field) ? "code" : "value" };
  const fence = fenceAround(mention);
  if (fence && SHELL_FENCE.test(fence.before)) return shell(fence.before.replace(/^.*/, ""), fence.after);
  const inline = fence || before.split("`").length % 2 === 1 ? undefined : before.split("`").at(-1);
  if (inline && COMMAND.test(inline)) return shell(inline, after.split("`", 1)[0] as string);
  if (COMMAND.test(before)) return shell(before, after);
  const [, closing] = /^[^\s"'`<]*(["'`<])/.exec(after) ?? [];
  const quote = before.at(-1) ?? "";
  if (closing === (quote === ">" ? "<" : quote)) return { kind: "quoted", quote };
  const isListed = /^\s*(?:[*-]|\d+\.) $/.test(before) && !/\s/.test(after);
  const isProse = isListed || (SENTENCE.test(before) && BEFORE_A_PATH.test(before));
  return { kind: isProse && !fence && inline === undefined ? "sentence" : "code" };
}

/** A path on another machine, in a container or on a site may be spelled as the folder is. */
const ELSEWHERE =
  /(?:^|\\n|")\s*(?:WORKDIR|VOLUME|COPY|ADD|RUN) [^"]*$|\b(?:ssh|(?:docker|podman|kubectl) exec) [^&;|]*$|\b(?:scp|rsync|docker|podman|kubectl) .*(?:\S:|-w |--workdir[ =])$|(?:\bhref=\\?["']|\b(?:GET|POST|PUT|PATCH|DELETE) )$/;

/** Whether the text leaves open that another path is meant: one elsewhere, or a neighbour such as `shop copy`. */
export function mayBeAnotherPath({ text, start, end }: Mention): boolean {
  const before = text.slice(Math.max(0, start - 200), start);
  const goesOn = /["']$/.test(before) ? /^(?:[+@~]| [\w()-]+[\\/])/ : /^(?:[+@]\w|~)/;
  return goesOn.test(text.slice(end, end + 40)) || ELSEWHERE.test(before.slice(before.lastIndexOf("\n") + 1));
}

const ON_THE_WEB =
  /(?:\b(?:href|src|action|to|as|url|route|endpoint)["']?\s?[=:]\s?\{?\\?["'`]?|\b(?:url|fetch|redirect|push|navigate)\(["'`]?|\]\(|\b(?:GET|POST|PUT|PATCH|DELETE) )$/i;
/** The line is about a site, or about another machine. */
const MAY_BE_ELSEWHERE =
  /\b(?:serve[sd]|routes?|urls?|endpoints?|browser|visit|mounted|docker|kubectl|ssh)\b/i;
const SEARCHED_FOR = /\b(?:grep|rg|sed|awk|echo|printf|curl)(?: +-\S+)* +["']?$/;
const OPENS_A_FILE = /\b(?:open|Path|chdir|listdir|(?:read|write)(?:File|dir)(?:Sync)?|read_csv)\(["'`]$/;
const NAMES_A_FOLDER = /\b(?:in|into|under|inside|cwd|folder|directory)(?: is|:)?[ >]`?$/i;

/**
 * Whether a folder with one name, such as `/app`, is meant. The same word starts routes and import aliases.
 * `undefined` if the text does not say.
 */
export function isFolderMeant(mention: Mention, place: PathPlace): boolean | undefined {
  const [before, after] = [lineBefore(mention), lineAfter(mention)];
  if (place.kind === "url") return true;
  if (/[@~$%)\]}/]$/.test(before) || ON_THE_WEB.test(before)) return false;
  if (place.kind === "value" && ON_THE_WEB.test(`${mention.field}=`)) return false;
  if (MAY_BE_ELSEWHERE.test(`${mention.field.replaceAll("_", " ")} ${before} ${after.replace(/^\S*/, "")}`))
    return undefined;
  if (place.kind === "value" && isPathField(mention.field)) return true;
  if (place.kind === "shell") {
    const startsWord = place.quote ? before.endsWith(place.quote) : /(?:^|[\s=<>])$/.test(before);
    return (startsWord && !SEARCHED_FOR.test(before) && !place.command.includes("<<")) || undefined;
  }
  if (OPENS_A_FILE.test(before)) return true;
  const isProse = place.kind === "sentence" || (place.kind === "quoted" && /[`>]/.test(place.quote));
  const namesFile = /^(?:\/[\w.@[\]-]+)*\/[\w.-]*\.[a-z]\w{0,5}(?![\w/])/.test(after);
  return ((isProse || place.kind === "value") && (namesFile || NAMES_A_FOLDER.test(before))) || undefined;
}

import type { CassetteStore, Summary } from "../cassettes/store.js";
import { formatPath } from "../core/json.js";
import { lazy } from "../core/lazy.js";
import type { StoredRequest } from "../core/request.js";
import { inSlices } from "../core/slices.js";
import type { Redactor } from "../redaction/redactor.js";
import { isStreamSetting } from "./comparable.js";
import { fieldOf } from "./comparison.js";
import type { Query } from "./finder.js";
import type { Path } from "./ignore.js";
import { Matcher, matchSchema } from "./matcher.js";
import { formatSuggestion, type RawDifference, suggestionsFor } from "./suggestion.js";

type Asker = Pick<Query, "sent" | "matcher" | "folder">;

/** How many characters two texts share at the start, and then at the end. */
interface Ends {
  readonly prefix: number;
  readonly suffix: number;
}

export interface Difference {
  readonly field: string;
  /** Excerpts, around the first place where they differ. */
  readonly recorded: string;
  readonly sent: string;
}

export interface Nearest {
  /** The cassette's path, inside the cassette folder. */
  readonly file: string;
  /** Its request, not redacted. */
  readonly request: StoredRequest;
  readonly differences: readonly Difference[];
  readonly hasMoreDifferences: boolean;
  /** Close enough that the caller probably meant this cassette. */
  readonly isNear: boolean;
  /** Whether it is in the scope's own folder. */
  readonly isOwn: boolean;
  /** A near one in another folder, where the scope's own has none. */
  readonly nearer: string | undefined;
  /** The least that `match` needs for it to answer, if anything will do. */
  readonly suggestion: string | undefined;
}

const DIFFERENCES_SHOWN = 6;
const MOST_DIFFERENCES = 1000;
const LONGEST_SUGGESTION = 6;
const CONTEXT = 30;
const EXCERPT = 140;
const SECRET_MARGIN = 8192;
const NEAR = 0.75;
const PROSE_FIELDS = new Set<unknown>(["content", "text", "input", "prompt", "system", "instructions"]);

function sharedEnds(one: string, other: string): Ends {
  const most = Math.min(one.length, other.length);
  let prefix = 0;
  while (prefix < most && one.charCodeAt(prefix) === other.charCodeAt(prefix)) prefix++;
  let suffix = 0;
  while (suffix < most - prefix && one.at(-1 - suffix) === other.at(-1 - suffix)) suffix++;
  return { prefix, suffix };
}

/** Another endpoint is far; another setting is near; a text is as far as the share of it that changed. */
function distanceAt(path: Path, recorded: unknown, sent: unknown): number {
  if (path.length === 1 && path[0] !== "action") return 2;
  if (typeof recorded === "string" && typeof sent === "string") {
    const { prefix, suffix } = sharedEnds(recorded, sent);
    const changed = 1 - (prefix + suffix) / Math.max(recorded.length, sent.length);
    return PROSE_FIELDS.has(path.at(-1)) ? 0.05 + changed : 0.2 + changed / 10;
  }
  return typeof path.at(-1) === "number" || PROSE_FIELDS.has(path.at(-1)) ? 1 : 0.25;
}

async function closestOf(
  files: readonly Summary[],
  { matcher, sent }: Asker,
): Promise<{ file: Summary; distance: number } | undefined> {
  let best: { file: Summary; distance: number } | undefined;
  await inSlices(files, (file) => {
    const limit = best?.distance ?? Infinity;
    let distance = 0;
    matcher.compare(file, sent, (path, one, other) => {
      distance += distanceAt(path, one, other);
      return distance < limit;
    });
    if (distance < limit) best = { file, distance };
  });
  return best;
}

/** The stretch of a text around where it differs, with enough on each side for any secret there to be whole. */
function stretchAround(value: unknown, { prefix, suffix }: Ends): unknown {
  if (typeof value !== "string") return value;
  const end = Math.min(value.length - suffix, prefix + SECRET_MARGIN) + SECRET_MARGIN;
  return value.slice(Math.max(0, prefix - SECRET_MARGIN), end);
}

function excerpt(value: unknown, from: number, fromEnd: number): string {
  if (value === undefined) return "nothing";
  const text = typeof value === "string" ? value : JSON.stringify(value);
  const start = Math.max(0, from - CONTEXT);
  const end = Math.min(text.length - fromEnd + CONTEXT, start + EXCERPT);
  const shown = `${start > 0 ? "…" : ""}${text.slice(start, end).toWellFormed()}${end < text.length ? "…" : ""}`;
  return typeof value === "string" ? JSON.stringify(shown) : shown;
}

function describe({ path, ...raw }: RawDifference, redactor: Redactor): Difference {
  const values = [raw.recorded, raw.sent];
  const endsOf = ([one, other]: readonly unknown[]): Ends =>
    typeof one === "string" && typeof other === "string" ? sharedEnds(one, other) : { prefix: 0, suffix: 0 };
  const field = fieldOf(path);
  const around = endsOf(values);
  // Redacted first, since an excerpt could cut a secret out of recognition.
  const redacted = values.map((value) => redactor.value(stretchAround(value, around), field));
  const { prefix, suffix } = endsOf(redacted);
  const [recorded = "", sent = ""] = redacted.map((value) => excerpt(value, prefix, suffix));
  return {
    field: redactor.text(formatPath(path[0] === "body" && path.length > 1 ? path.slice(1) : path)),
    recorded,
    sent,
  };
}

/** A suggestion is made only once it has been seen to work. A stream cannot stand in for a plain answer. */
function suggestionFor(
  file: Summary,
  differences: readonly RawDifference[],
  { matcher, sent }: Asker,
): string | undefined {
  if (
    differences.length === 0 ||
    differences.some(({ path }) => isStreamSetting(path, sent.request) && path[1] !== "stream_options")
  )
    return undefined;
  const { ignore = [], mask = [] } = matcher.settings;
  const working = suggestionsFor(differences, (path) => PROSE_FIELDS.has(fieldOf(path))).find(
    (suggestion) => {
      const added = matchSchema().safeParse(suggestion).data;
      if (!added || suggestion.ignore.length + suggestion.mask.length > LONGEST_SUGGESTION) return false;
      const settings = {
        ...matcher.settings,
        ignore: ignore.concat(suggestion.ignore),
        mask: mask.concat(added.mask ?? []),
      };
      return new Matcher(settings).compare(file, sent, () => false);
    },
  );
  // A scope's list takes the place of the server's, so the entries in force are repeated.
  const whole = (old: readonly string[], added: string[] = []): string[] =>
    added.length > 0 ? [...old, ...added] : [];
  const sources = mask.map(({ source }) => source);
  return (
    working && formatSuggestion({ ignore: whole(ignore, working.ignore), mask: whole(sources, working.mask) })
  );
}

/** The cassette most like a request that matched none, and how they differ. The scope's own folder comes first. */
export async function findNearest(
  store: Pick<CassetteStore, "summaries">,
  asker: Asker,
  redactor: Redactor,
): Promise<Nearest | undefined> {
  const files = await store.summaries();
  const own = await closestOf(
    asker.folder ? files.filter(({ folder }) => folder === asker.folder) : [],
    asker,
  );
  const overall = own && own.distance <= NEAR ? own : await closestOf(files, asker);
  if (!overall) return undefined;
  const { file, distance } = own ?? overall;
  const differences: RawDifference[] = [];
  asker.matcher.compare(
    file,
    asker.sent,
    (path, recorded, sent) => differences.push({ path: [...path], recorded, sent }) < MOST_DIFFERENCES,
  );
  const suggestion = lazy(() => suggestionFor(file, differences, asker));
  return {
    file: file.path,
    request: file.request,
    differences: differences.slice(0, DIFFERENCES_SHOWN).map((difference) => describe(difference, redactor)),
    hasMoreDifferences: differences.length > DIFFERENCES_SHOWN,
    isNear: distance <= NEAR,
    isOwn: own !== undefined,
    nearer: overall.file !== file && overall.distance <= NEAR ? overall.file.path : undefined,
    get suggestion() {
      return suggestion();
    },
  };
}

export function describeDifferences({ differences, hasMoreDifferences }: Nearest): string {
  const listed = differences.map(
    ({ field, recorded, sent }) => `${field}: recorded ${recorded}, sent ${sent}`,
  );
  return [...listed, ...(hasMoreDifferences ? ["and more"] : [])].join("; ");
}

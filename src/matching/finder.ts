import { LRUCache } from "lru-cache";
import { hintOf } from "../cassettes/names.js";
import { type CassetteStore, StaleCassette } from "../cassettes/store.js";
import { folderOf, type Summary } from "../cassettes/summary.js";
import type { SentRequest } from "./binder.js";
import { Candidates } from "./candidates.js";
import { isStreamSetting } from "./comparable.js";
import type { Path } from "./ignore.js";
import { Matcher, type MatchSettings } from "./matcher.js";
import { answersDisagree, bestOf, type Fit, fitOf, inPlayingOrder } from "./ranking.js";

/** A request to look up, and who asks. */
export interface Query {
  readonly sent: SentRequest;
  /** Its `requestKey`, which costs a pass over the whole body. */
  readonly key: () => string;
  readonly bodyBytes: number;
  readonly matcher: Matcher;
  /** The scope's own. */
  readonly folder: string;
  /** How many of a file's takes the scope has played. */
  readonly played: (path: string) => number;
  readonly isRecording: boolean;
  /** Whether a file that fits may answer. */
  readonly accepts: (fit: Fit) => boolean;
}

export type Lookup =
  /** `convertible`: it differs only in whether it streams. `isSettled`: the same request always finds the same. */
  | ({ readonly kind: "match" | "convertible"; readonly isSettled: boolean } & Fit)
  | { readonly kind: "unreadable"; readonly problems: readonly string[] }
  /** Other scopes' folders hold the request, with different answers. */
  | { readonly kind: "disputed"; readonly files: readonly Summary[] }
  | { readonly kind: "none" };

export const NO_CASSETTE: Lookup = { kind: "none" };

/** So many files are read in one go. Where more are unread, those named for the request are tried first. */
const SMALL_FOLDER = 200;
/** Hashing a larger body for its name costs more than reading many files does. */
const SMALL_BODY = 128 * 1024;
/** Once so many requests have come for each unread file, reading them all costs less than hashing each further one. */
const NAMED_SHARE = 1 / 50;
const FEW_FILES = 8;
const SETTINGS_REMEMBERED = 32;

/** Finds the cassette for a request. How many files there are, and which have been read, never changes the answer. */
export class Finder {
  private readonly matchers = new WeakMap<MatchSettings, Matcher>();
  /** Many scopes have equal settings. */
  private readonly sharedMatchers = new LRUCache<string, Matcher>({
    max: SETTINGS_REMEMBERED,
  });
  private readonly indexes = new LRUCache<Matcher, Candidates<Summary>>({
    max: SETTINGS_REMEMBERED,
    dispose: (index) => this.store.listeners.delete(index),
  });
  private lookupsByName = 0;

  constructor(
    private readonly store: CassetteStore,
    private readonly defaultMatcher = new Matcher(),
  ) {}

  matcherFor(settings: MatchSettings | undefined): Matcher {
    if (!settings || settings === this.defaultMatcher.settings) return this.defaultMatcher;
    let matcher = this.matchers.get(settings);
    if (!matcher) {
      const name = JSON.stringify({ ...settings, mask: settings.mask?.map(String) });
      matcher = this.sharedMatchers.get(name) ?? new Matcher(settings);
      this.sharedMatchers.set(name, matcher);
      this.matchers.set(settings, matcher);
    }
    return matcher;
  }

  /** Gives a promise if many files must be read first. Ask again once it resolves. */
  find(query: Query): Lookup | Promise<void> {
    for (;;) {
      this.store.revision();
      try {
        return query.matcher.settings.by === "order" ? this.findNext(query) : this.findMatch(query);
      } catch (error) {
        if (!(error instanceof StaleCassette)) throw error;
      }
    }
  }

  private findMatch(query: Query): Lookup | Promise<void> {
    const { store } = this;
    const { folder } = query;
    if (store.size === 0) return NO_CASSETTE;
    if (folder) {
      const paths = store.pathsIn(folder);
      if (paths.size > SMALL_FOLDER && store.unreadCount > 0)
        return this.findByName(query, folder) ?? store.scan();
      const files = paths.size > FEW_FILES ? this.candidatesIn(paths, query) : store.filesAt(paths);
      if (files instanceof Promise) return files;
      const own = this.choose(files, query);
      if (own.kind === "unreadable" || (own.kind === "match" && own.file.facts.isWhole)) return own;
    }
    const index = this.indexFor(query.matcher);
    if (store.unreadCount > 0) return this.findByName(query) ?? store.scan();
    const files = index.for(query.sent.request, query.sent.format);
    if (files instanceof Promise) return files;
    const lookup = this.choose(files, query);
    if (lookup.kind === "match" || lookup.kind === "unreadable") return lookup;
    return this.unlessDamaged(lookup, query);
  }

  private candidatesIn(paths: ReadonlySet<string>, query: Query): Summary[] | Promise<void> {
    if (this.store.unreadCount > 0) this.store.filesAt(paths);
    const files = this.indexFor(query.matcher).for(query.sent.request, query.sent.format);
    return files instanceof Promise ? files : files.filter(({ folder }) => folder === query.folder);
  }

  /** An exact match that is not named for another request outranks all files that these names leave out. */
  private findByName(query: Query, within?: string): Lookup | undefined {
    const { store } = this;
    if (store.unreadCount <= SMALL_FOLDER || query.bodyBytes > SMALL_BODY) return undefined;
    if (store.pathsNamed().size > SMALL_FOLDER) return undefined;
    if (++this.lookupsByName > store.unreadCount * NAMED_SHARE) return undefined;
    const key = query.key();
    const named = store.filesAt([...store.pathsNamed(key), ...store.pathsNamed()]);
    const files = named.filter((file) => file.key() === key && (within ?? file.folder) === file.folder);
    const lookup = this.choose(files, query);
    return lookup.kind === "match" && lookup.file.facts.isWhole ? lookup : undefined;
  }

  /** With `by: "order"`: the earliest take that the scope has not played, of those sent to the same place. */
  private findNext(query: Query): Lookup | Promise<void> {
    const { store } = this;
    const { folder, matcher, sent, played } = query;
    if (!store.isChecked && !folder) return store.check();
    const files = folder ? store.filesAt(store.pathsIn(folder)) : [...store.known()];
    const isInBody = (path: Path): boolean =>
      !["provider", "method", "path", "action", "upgrade"].includes(path[0] as string) &&
      path[1] !== "stream";
    const waiting = inPlayingOrder(files, played);
    // A damaged file's takes would be passed over, and every later answer would go to the wrong request.
    const problems = this.problemsOf(query, (path) => !folder || folderOf(path) === folder);
    if (problems) return problems;
    for (const file of waiting) {
      const agreement = matcher.compare(file, sent, isInBody);
      if (agreement)
        return { kind: "match", isSettled: false, ...fitOf(file, agreement), loosened: ["order"] };
    }
    return NO_CASSETTE;
  }

  private choose(files: readonly Summary[], query: Query): Lookup {
    const matches: Fit[] = [];
    const convertible: Fit[] = [];
    for (const file of files) {
      const streamSettings: unknown[] = [];
      const agreement = query.matcher.compare(file, query.sent, (path) => {
        return isStreamSetting(path, query.sent.request) && streamSettings.push(path[1]) > 0;
      });
      const fit = agreement && fitOf(file, agreement);
      if (!fit || !query.accepts(fit)) continue;
      if (streamSettings.length === 0) matches.push(fit);
      else if (streamSettings.some((name) => name !== "stream_options") && file.facts.isWhole)
        convertible.push(fit);
    }
    const best = bestOf(matches, query);
    const [first] = best;
    const problems =
      this.store.unreadable.size > 0 && this.problemsOf(query, (path) => couldOutrank(path, first, query));
    if (problems) return problems;
    if (!first) {
      const [other] = bestOf(convertible, query);
      return other ? { kind: "convertible", isSettled: false, ...other } : NO_CASSETTE;
    }
    const rivals = best.map(({ file }) => file);
    if (answersDisagree(rivals, (file) => this.store.takesOf(file)))
      return { kind: "disputed", files: rivals };
    // Requests that were recorded apart, and that nothing tells apart now, play in the order of recording.
    const isSequence = best.length > 1 && first.byDefault > 0;
    const neighbours = rivals.filter(({ folder }) => folder === first.file.folder);
    const next = isSequence
      ? (inPlayingOrder(neighbours, query.played)[0] ?? inPlayingOrder(neighbours, () => 0).at(-1))
      : first.file;
    const fit = best.find(({ file }) => file === next) as Fit;
    return { kind: "match", isSettled: !isSequence && !fit.loosened.includes("day"), ...fit };
  }

  /** No other answer is given while a damaged file could have held the right one. */
  private unlessDamaged(lookup: Lookup, query: Query): Lookup | Promise<void> {
    return this.store.isChecked ? (this.problemsOf(query, () => true) ?? lookup) : this.store.check();
  }

  /** A turn that was deleted so as to be recorded again must not be kept from that by its later turns. */
  private problemsOf({ isRecording }: Query, isConcerned: (path: string) => boolean): Lookup | undefined {
    const problems = [...this.store.unreadable].flatMap(([path, { problem, lacksTurn }]) =>
      !(lacksTurn && isRecording) && isConcerned(path) ? [problem] : [],
    );
    return problems.length > 0 ? { kind: "unreadable", problems } : undefined;
  }

  private indexFor(matcher: Matcher): Candidates<Summary> {
    let index = this.indexes.get(matcher);
    if (!index) {
      index = new Candidates<Summary>(matcher);
      for (const file of this.store.known()) index.add(file);
      this.store.listeners.add(index);
      this.indexes.set(matcher, index);
    }
    return index;
  }
}

/** A damaged file could have been the answer if it is named for the request, or is the scope's own and the match is not. */
function couldOutrank(path: string, match: Fit | undefined, query: Query): boolean {
  const isOwn = (other: string): boolean => query.folder !== "" && folderOf(other) === query.folder;
  if (isOwn(path) !== (match !== undefined && isOwn(match.file.path))) return isOwn(path);
  return hintOf(path)?.key === query.key();
}

import { LRUCache } from "lru-cache";
import type { CassetteStore } from "../cassettes/store.js";
import type { Turn } from "../cassettes/turn.js";
import type { StoredRequest } from "../core/request.js";
import { Candidates } from "./candidates.js";
import type { Path } from "./ignore.js";
import { type Agreement, Matcher, type MatchSettings } from "./matcher.js";
import { isStreamSetting } from "./normal-form.js";
import { answersDisagree, bestOf, type Fit, fitOf, inPlayingOrder } from "./ranking.js";
import type { SentRequest } from "./sent-request.js";
import { WrittenRequests } from "./written-requests.js";

/** A request to look up, and who asks. */
export interface Query {
  readonly sent: SentRequest;
  /** As a cassette would hold it, but not redacted. */
  readonly request: StoredRequest;
  /** Its `requestKey`, which costs a pass over the whole body. */
  readonly key: () => string;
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
  | { readonly kind: "disputed"; readonly files: readonly Turn[] }
  | { readonly kind: "none" };

export const NO_CASSETTE: Lookup = { kind: "none" };

const FEW_TURNS = 12;
const SETTINGS_REMEMBERED = 32;

/** Finds the cassette for a request. How many files there are, and which have been read, never changes the answer. */
export class Finder {
  private readonly matchers = new WeakMap<MatchSettings, Matcher>();
  /** Many scopes have equal settings. */
  private readonly sharedMatchers = new LRUCache<string, Matcher>({
    max: SETTINGS_REMEMBERED,
  });
  private readonly written = new WrittenRequests<Turn>();
  private readonly indexes = new LRUCache<Matcher, Candidates<Turn>>({
    max: SETTINGS_REMEMBERED,
    dispose: (index) => this.store.listeners.delete(index),
  });

  constructor(
    private readonly store: CassetteStore,
    private readonly defaultMatcher = new Matcher(),
  ) {
    for (const turn of store.known()) this.written.add(turn);
    store.listeners.add(this.written);
  }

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
    this.store.revision();
    return query.matcher.settings.by === "order" ? this.findNext(query) : this.findMatch(query);
  }

  private findMatch(query: Query): Lookup | Promise<void> {
    const { store } = this;
    const { folder } = query;
    if (store.size === 0) return NO_CASSETTE;
    if (folder) {
      if (store.isSlowToRead(folder)) return this.findExact(query, folder) ?? store.scan();
      const turns = store.turnsIn(folder);
      const exact = this.chooseAsWritten(query, folder);
      if (exact) return exact;
      const files = turns.length > FEW_TURNS ? this.candidatesFor(query) : turns;
      if (files instanceof Promise) return files;
      const own = this.choose(
        files.filter((file) => file.folder === folder),
        query,
      );
      if (own.kind === "match" && own.file.facts.isWhole) return this.unlessDamaged(own, query);
    }
    if (!store.isScanned) return this.findExact(query) ?? store.scan();
    const exact = this.chooseAsWritten(query);
    if (exact) return exact;
    const files = this.candidatesFor(query);
    return files instanceof Promise ? files : this.unlessDamaged(this.choose(files, query), query);
  }

  private candidatesFor({ matcher, sent }: Query): Turn[] | Promise<void> {
    return this.indexFor(matcher).for(sent);
  }

  /** An exact match that is not named for another request outranks all that the store has not read. */
  private findExact(query: Query, within?: string): Lookup | undefined {
    const exact = { bindings: [], ignored: [], isReordered: false, sent: query.sent };
    return this.chooseWhole(this.store.exactTurns(query.request, query.key), query, within, () => exact);
  }

  /** A turn that is written as the request is outranks all others, so no other need be compared. */
  private chooseAsWritten(query: Query, within?: string): Lookup | undefined {
    const { matcher, sent } = query;
    return this.chooseWhole(this.written.alike(sent.request), query, within, (turn) =>
      matcher.compareAsWritten(turn, sent),
    );
  }

  private chooseWhole(
    turns: readonly Turn[],
    query: Query,
    within: string | undefined,
    compare: (turn: Turn) => Agreement | undefined,
  ): Lookup | undefined {
    const fits = turns.flatMap((turn) => {
      const agreement = (within ?? turn.folder) === turn.folder && turn.facts.isWhole && compare(turn);
      return agreement ? fitOf(turn, agreement) : [];
    });
    const lookup = this.amongMatches(fits.filter(query.accepts), query);
    return lookup?.kind === "match" ? this.unlessDamaged(lookup, query) : undefined;
  }

  /** With `by: "order"`: the earliest take that the scope has not played, of those sent to the same place. */
  private findNext(query: Query): Lookup | Promise<void> {
    const { store } = this;
    const { folder, matcher, sent, played } = query;
    if (!store.isScanned && !folder) return store.scan();
    const files = folder ? store.turnsIn(folder) : store.known();
    const isInBody = ([place]: Path): boolean =>
      !["provider", "method", "path", "upgrade"].includes(place as string);
    const waiting = inPlayingOrder(files, played);
    // A damaged file's takes would be passed over, and every later answer would go to the wrong request.
    const problems = store.problems(folder || undefined);
    if (problems.length > 0) return { kind: "unreadable", problems };
    for (const file of waiting) {
      const agreement = matcher.compare(file, sent, isInBody);
      const kind = isFramedAlike(file, sent) ? "match" : "convertible";
      if (agreement) return { kind, isSettled: false, ...fitOf(file, agreement), loosened: ["order"] };
    }
    return NO_CASSETTE;
  }

  private choose(files: readonly Turn[], query: Query): Lookup {
    const matches: Fit[] = [];
    const convertible: Fit[] = [];
    for (const file of files) {
      let hasOtherStream = false;
      const agreement = query.matcher.compare(file, query.sent, (path) => {
        hasOtherStream = true;
        return isStreamSetting(path, query.sent.operation.codec?.conversation);
      });
      const fit = agreement && fitOf(file, agreement);
      if (!fit || !query.accepts(fit)) continue;
      if (!hasOtherStream) matches.push(fit);
      else if (!isFramedAlike(file, query.sent) && file.facts.isWhole) convertible.push(fit);
    }
    const [other] = matches.length > 0 ? [] : bestOf(convertible, query);
    if (other) return { kind: "convertible", isSettled: false, ...other };
    return this.amongMatches(matches, query) ?? NO_CASSETTE;
  }

  private amongMatches(matches: readonly Fit[], query: Query): Lookup | undefined {
    const best = bestOf(matches, query);
    const [first] = best;
    if (!first) return undefined;
    const rivals = best.map(({ file }) => file);
    if (answersDisagree(best)) return { kind: "disputed", files: rivals };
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
  private unlessDamaged(lookup: Lookup, { request, folder, isRecording }: Query): Lookup {
    const match = lookup.kind === "match" ? lookup.file : undefined;
    const problems = this.store.problemsFor(request, { folder, isRecording, match });
    return problems.length > 0 ? { kind: "unreadable", problems } : lookup;
  }

  private indexFor(matcher: Matcher): Candidates<Turn> {
    let index = this.indexes.get(matcher);
    if (!index) {
      index = new Candidates<Turn>(matcher);
      for (const file of this.store.known()) index.add(file);
      this.store.listeners.add(index);
      this.indexes.set(matcher, index);
    }
    return index;
  }
}

function isFramedAlike(file: Turn, { operation }: SentRequest): boolean {
  return !operation.codec || file.operation.framing?.name === operation.framing?.name;
}

import { requestKey } from "../cassettes/request.js";
import type { CassetteStore } from "../cassettes/store.js";
import { holdsPlaceholder } from "../core/placeholder.js";
import type { StoredRequest } from "../core/request.js";
import { type Finder, type Lookup, NO_CASSETTE } from "../matching/finder.js";
import { isSetupPart } from "../matching/ignored-fields.js";
import type { Matcher, MatchSettings } from "../matching/matcher.js";
import type { Fit } from "../matching/ranking.js";
import { SentRequest } from "../matching/sent-request.js";
import { lazy } from "../support/lazy.js";
import { yieldToRequests } from "../support/slices.js";
import type { Surroundings } from "../surroundings/surroundings.js";
import type { Call } from "./call.js";
import type { Replays } from "./cassette/replays.js";
import type { Recorder } from "./live/recorder.js";
import type { SourceScope } from "./source.js";
import { TakePositions } from "./take-positions.js";

export interface Cassettes {
  readonly store: CassetteStore;
  readonly finder: Finder;
  readonly replays: Replays;
  readonly here: Surroundings;
  /** In milliseconds since the epoch. A take from later was recorded in this run. */
  readonly startedAt: number;
  /** Set while `prune` is watching. */
  readonly onNearMiss: ((path: string) => void) | undefined;
}

/** What a server plays from, and records with. */
export interface Taping {
  readonly cassettes: Cassettes | undefined;
  readonly recorder: Recorder | undefined;
}

export interface TapingScope extends SourceScope {
  /** The scope, this one or one above it, of the one test that has this scope's folder to itself. */
  readonly folderOwner: TapingScope | undefined;
  /** Whether it was closed as a test that passed. */
  readonly hasPassed: boolean;
  readonly settings: {
    readonly folder: string;
    readonly record: boolean;
    readonly strict: boolean;
    readonly keepFailures: boolean;
    readonly match?: MatchSettings | undefined;
  };
}

const LONG_LOOKUP_MS = 15;

/** The recorder, if this call may go live. */
export function recorderFor(call: Call, scope: TapingScope, { recorder }: Taping): Recorder | undefined {
  const { method, upgrade } = call.content.stored;
  // A turn of an emulated session is no request that its provider would know.
  if (upgrade && method !== "GET") return undefined;
  return scope.settings.record && recorder?.records(call.profile.name) ? recorder : undefined;
}

/** A call's request, with the headers that count. */
export function requestOf({ content, headers }: Call, matcher: Matcher): StoredRequest {
  const named = matcher.headers.flatMap((name) =>
    headers[name] === undefined ? [] : [[name, String(headers[name])]],
  );
  return named.length > 0 ? { ...content.stored, headers: Object.fromEntries(named) } : content.stored;
}

export function sentRequestOf(call: Call, matcher: Matcher, { here }: Cassettes): SentRequest {
  return new SentRequest(requestOf(call, matcher), call.operation, here);
}

/** What a scope may use while it records. */
function mayBorrow(fit: Fit, folder: string, recorder: Recorder, { startedAt }: Cassettes): boolean {
  const { file, bindings, byDefault } = fit;
  if (folder !== "" && file.folder !== folder && file.folder !== "") return false;
  const [recordedAt = 0] = file.facts.times;
  if (recordedAt < startedAt || recordedAt > Date.now()) return true;
  // Two requests of one run that differ are two requests, even if their values have the same check.
  const isAnother = bindings.some(({ variable, value }) => {
    const redacted = variable.type === "placeholder" ? recorder.keeper.redactor.text(value) : "";
    return holdsPlaceholder(redacted) && redacted !== variable.text;
  });
  return file.folder === folder && byDefault === 0 && !isAnother && !fit.ignored.some(isSetupPart);
}

/** Gives a promise if something must be waited for. Ask again once it resolves. */
function tryLookUp(call: Call, scope: TapingScope, services: Taping): Lookup | Promise<void> {
  const { cassettes } = services;
  if (!cassettes) return NO_CASSETTE;
  const { content } = call;
  const { folder, match } = scope.settings;
  const matcher = cassettes.finder.matcherFor(match);
  const recorder = recorderFor(call, scope, services);
  const pending = recorder?.pendingFor(call, scope, folder);
  if (pending) return pending;
  const find = (): Lookup | Promise<void> =>
    cassettes.finder.find({
      sent: sentRequestOf(call, matcher, cassettes),
      key: matcher.headers.length > 0 ? lazy(() => requestKey(requestOf(call, matcher))) : () => content.key,
      request: requestOf(call, matcher),
      matcher,
      folder,
      played: (path) => scope.resource(TakePositions).next(path),
      isRecording: recorder !== undefined,
      accepts: (fit) => !recorder || mayBorrow(fit, folder, recorder, cassettes),
    });
  if (recorder || matcher.headers.length > 0) return find();
  return content.derive(
    "lookup",
    [folder, matcher, cassettes.store.revision()],
    find,
    (found) => "isSettled" in found && found.isSettled,
  );
}

/**
 * Finds the cassette for a call. `use` gets the result in the tick in which it was found, before another request can
 * take the same take or start to record it.
 */
export async function lookUp<Result>(
  call: Call,
  scope: TapingScope,
  services: Taping,
  use: (lookup: Lookup, hasWaited: boolean) => Promise<Result>,
): Promise<Result> {
  for (let tries = 0, hasYielded = false; ; tries++) {
    const startedAt = performance.now();
    const lookup = tryLookUp(call, scope, services);
    if (lookup instanceof Promise) await lookup;
    else if (hasYielded || performance.now() - startedAt < LONG_LOOKUP_MS) return use(lookup, tries > 0);
    else {
      // Laying a long take out costs as much again as reading it did.
      hasYielded = true;
      await yieldToRequests();
    }
  }
}

import type { CassetteStore } from "../cassettes/store.js";
import type { Turn } from "../cassettes/turn.js";
import { type Change, distanceOf, WORDING_SIZE } from "../changes/changes.js";
import { Contrast, type Unmatched } from "../changes/contrast.js";
import { changedShare, keptShare } from "../changes/words.js";
import { sayingOf } from "./answers.js";
import { Pool } from "./pool.js";
import { isClearlyOf } from "./rivals.js";

/** The recording that a request evidently replaces, or the nearest and why that is not evident. */
export interface Pairing {
  readonly contrast: Contrast<Turn>;
  readonly refusal?: string | undefined;
  /** Set if nothing but its place among the test's requests speaks for it. */
  readonly isByOrder?: boolean;
}

/** A request that matched nothing. `withHistory` is the same with the messages that it only names. */
export interface Asked extends Unmatched {
  readonly withHistory?: Unmatched | undefined;
}

/** Words that keep less than this of the old ones are another question, however the user reviews them. */
const LEAST_KEPT = 1 / 3;
/** Another test's answer is taken only where no more than this of the system prompt has changed. */
const MOST_CHANGED_ELSEWHERE = 0.5;

/** A tool's result may change wholly, since the model's call tells which it is. */
function isRewrite({ kind, part, before, after }: Change): boolean {
  if (kind !== "wording") return kind === "setup";
  return (
    part === "result" || before === undefined || after === undefined || keptShare(before, after) >= LEAST_KEPT
  );
}

function isSlight({ kind, part, before = "", after = "" }: Change): boolean {
  return (
    kind === "setup" && (part !== "instructions" || changedShare(before, after) <= MOST_CHANGED_ELSEWHERE)
  );
}

/** The recordings that a request could be a later form of, nearest first. */
function candidatesIn(
  pool: Pool,
  asked: Asked,
  allows: (change: Change) => boolean,
  accepts?: (turn: Turn) => boolean,
): Contrast<Turn>[] {
  const { gist, withHistory } = asked;
  const contrastsOf = (unmatched: Unmatched, turns: Turn[]): Contrast<Turn>[] =>
    turns.map((turn) => new Contrast(turn, unmatched)).filter((contrast) => contrast.isWithin(allows));
  const among = (list: "same" | "alike"): Contrast<Turn>[] => {
    const isAcross = (turn: Turn): boolean => turn.operation.format !== gist.operation.format;
    const found = contrastsOf(asked, pool[list](gist, accepts));
    if (withHistory)
      found.push(...contrastsOf(withHistory, pool[list](withHistory.gist, accepts).filter(isAcross)));
    for (const [turn, whole] of pool.continuing(gist)) {
      const contrast = new Contrast(turn, asked, whole);
      if (accepts?.(turn) !== false && contrast.isWithin(allows)) found.push(contrast);
    }
    return found.sort((one, other) => distanceOf(one.changes()) - distanceOf(other.changes()));
  };
  const same = pool.isSmall ? [] : among("same");
  // Looking through a whole suite for each request would take minutes, and other words are further off than this.
  return same[0] && distanceOf(same[0].changes()) < WORDING_SIZE ? same : among("alike");
}

const sayingsOf = (turn: Turn): string =>
  JSON.stringify(turn.playedTakes().map((take) => sayingOf(turn.operation, take)));

function choose(
  candidates: Contrast<Turn>[],
  store: CassetteStore,
  isFree: (turn: Turn) => boolean,
): Pairing | undefined {
  const [nearest, next] = candidates;
  if (!nearest || !next) return nearest && { contrast: nearest };
  const beats = (one: Contrast<Turn>, other: Contrast<Turn>): boolean =>
    one === other || isClearlyOf(one.unmatched.gist, one.before, other.before);
  const unbeaten = candidates.filter(
    (one) => !candidates.some((other) => other !== one && beats(other, one)),
  );
  const clear = unbeaten.find((one) => candidates.every((other) => beats(one, other)));
  if (clear) return { contrast: clear };
  // Which is which does not matter where they say the same.
  const chosen = unbeaten.find(({ turn }) => isFree(turn)) ?? unbeaten[0] ?? nearest;
  const said = sayingsOf(chosen.turn);
  const rival = candidates.find((other) => !beats(chosen, other) && sayingsOf(other.turn) !== said);
  const names = [chosen, rival].map((one) => store.label(one?.turn.path)).sort();
  return {
    contrast: chosen,
    refusal: rival && `${names.join(" and ")} are equally near, and answer differently`,
  };
}

/** Who asks. */
export interface Asker {
  readonly store: CassetteStore;
  readonly folder: string;
  /** Whether no other request of the test has had this turn's answer. */
  isFree(turn: Turn): boolean;
  /** The folder that an earlier answer of this test was taken from. */
  readonly former?: string | undefined;
  /** Whether a folder could be this test's under a former name. */
  mayHaveBeen(folder: string): boolean;
}

/** Whether its request is only what another tool noted, which compared no bodies and answered in order. */
export const isImported = ({ stored }: Turn): boolean => stored.takes.some((take) => take.imported);

/** What that tool would have answered with: the test's earliest unplayed recording for the same method and path. */
function pairInOrder(asked: Asked, pool: Pool, isFree: Asker["isFree"]): Pairing | undefined {
  const { provider, method, path } = asked.sent.request;
  const isThere = ({ request }: Turn): boolean =>
    request.provider === provider && request.method === method && request.path === path;
  const timeOf = ({ facts }: Turn): number => facts.times[0] ?? 0;
  const [first] = pool.turns
    .filter((turn) => isImported(turn) && isThere(turn) && isFree(turn))
    .sort((one, other) => timeOf(one) - timeOf(other));
  return first && { contrast: new Contrast(first, asked), isByOrder: true };
}

export function pairInOwnFolder(asked: Asked, { store, folder, isFree }: Asker): Pairing | undefined {
  const pool = Pool.of(store, folder);
  const nearest = choose(candidatesIn(pool, asked, isRewrite), store, isFree);
  const turn = nearest?.refusal ? undefined : nearest?.contrast.turn;
  if (!folder || (turn && (isFree(turn) || turn.stored.takes.length > 1))) return nearest;
  return pairInOrder(asked, pool, isFree) ?? nearest;
}

/** Among the cassettes that all tests share, and then those of a test that was renamed. All must have been read. */
export function pairElsewhere(
  asked: Asked,
  { store, folder, isFree, former, mayHaveBeen }: Asker,
): Pairing | undefined {
  const shared = folder
    ? choose(candidatesIn(Pool.of(store, ""), asked, isRewrite), store, isFree)
    : undefined;
  if (shared || (folder && Pool.of(store, folder).turns.length > 0)) return shared;
  const isFormer = (turn: Turn): boolean => turn.folder !== "" && mayHaveBeen(turn.folder);
  const inFormer = former ? candidatesIn(Pool.of(store, former), asked, isSlight) : [];
  return choose(
    inFormer.length > 0 ? inFormer : candidatesIn(Pool.of(store), asked, isSlight, isFormer),
    store,
    isFree,
  );
}

import type { CassetteStore } from "../cassettes/store.js";
import type { Turn } from "../cassettes/turn.js";
import { Matcher, matchSchema } from "../matching/matcher.js";
import { inSlices } from "../support/slices.js";
import { NEAR, WORDING_SIZE } from "./changes.js";
import { Contrast, recordedGist, type Unmatched } from "./contrast.js";
import { roleOfField } from "./fields.js";
import { formatSuggestion, suggestionFor } from "./suggestion.js";

interface Nearest {
  readonly contrast: Contrast<Turn>;
  readonly distance: number;
}

export interface NearestInStore extends Nearest {
  /** Close enough that the caller probably meant it. */
  readonly isNear: boolean;
  /** Whether it is in the scope's own folder. */
  readonly isOwn: boolean;
  /** A near one in another folder, where the scope's own has none. */
  readonly nearer?: Turn | undefined;
}

/** The recording most like a request. Of two that are as near, it is the earlier. */
export async function nearestOf(turns: readonly Turn[], unmatched: Unmatched): Promise<Nearest | undefined> {
  let best: Nearest | undefined;
  const weigh = (turn: Turn): void => {
    const contrast = new Contrast(turn, unmatched);
    const distance = contrast.distance(best?.distance);
    if (distance < (best?.distance ?? Infinity)) best = { contrast, distance };
  };
  const others: Turn[] = [];
  await inSlices(turns, (turn) => {
    if (recordedGist(turn).conversationKey === unmatched.gist.conversationKey) weigh(turn);
    else others.push(turn);
  });
  // After a change of setup a whole suite misses, and comparing each request with every recording would take minutes.
  if (!best || best.distance > WORDING_SIZE) await inSlices(others, weigh);
  return best;
}

/** The scope's own folder comes first. */
export async function findNearest(
  store: CassetteStore,
  unmatched: Unmatched,
  folder: string,
): Promise<NearestInStore | undefined> {
  const own = await nearestOf(folder ? store.turnsIn(folder) : [], unmatched);
  const overall = own && own.distance <= NEAR ? own : await nearestOf(await store.turns(), unmatched);
  if (!overall) return undefined;
  const nearest = own ?? overall;
  const isNearer = nearest.distance > NEAR && overall.distance <= NEAR;
  return {
    ...nearest,
    isNear: nearest.distance <= NEAR,
    isOwn: own !== undefined,
    nearer: isNearer ? overall.contrast.turn : undefined,
  };
}

/**
 * A `match` setting that has been seen to make the recording answer. There is none if one of its `neighbours`
 * would then match as well: the value tells them apart.
 */
export function workingSuggestion(contrast: Contrast<Turn>, neighbours: readonly Turn[]): string | undefined {
  const { turn, before, unmatched } = contrast;
  const { matcher, sent, gist } = unmatched;
  const found = suggestionFor(contrast.fields(), (field) => roleOfField(field, before, gist));
  const added = found && matchSchema().safeParse(found).data;
  if (!found || !added) return undefined;
  const { ignore = [], mask = [] } = matcher.settings;
  const looser = new Matcher({
    ...matcher.settings,
    ignore: ignore.concat(found.ignore),
    mask: mask.concat(added.mask ?? []),
  });
  const matches = (other: Turn): boolean => looser.compare(other, sent, () => false) !== undefined;
  if (!matches(turn) || neighbours.some((other) => other !== turn && matches(other))) return undefined;
  // A scope's list takes the place of the server's, so the entries in force are repeated.
  const whole = (old: readonly string[], more: string[]): string[] =>
    more.length > 0 ? [...old, ...more] : [];
  const sources = mask.map(({ source }) => source);
  return formatSuggestion({ ignore: whole(ignore, found.ignore), mask: whole(sources, found.mask) });
}

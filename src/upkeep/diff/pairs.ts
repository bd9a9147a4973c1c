import type { Turn } from "../../cassettes/turn.js";
import { NEAR } from "../../changes/changes.js";
import { recordedGist } from "../../changes/contrast.js";
import { Groups } from "../../support/groups.js";

/** A turn as it was and as it is. One that was added or removed has only one side. */
export interface Pair {
  readonly before?: Turn | undefined;
  readonly after?: Turn | undefined;
}

/** In a larger group, comparing each with each would take too long, and the order must do. */
const MOST_WEIGHED = 40;

const answered = (turn: Turn): string => turn.stored.takes[0]?.requestHash ?? turn.hash;

function placeOf(turn: Turn): unknown {
  const { messages } = recordedGist(turn);
  return messages[0] ? [messages.length, messages[0].text] : [turn.cassette, turn.number];
}

/** What makes two turns one, the surest first. */
const LIKENESSES: readonly { keyOf(turn: Turn): unknown; readonly limit?: number }[] = [
  { keyOf: (turn) => [turn.folder, turn.hash] },
  // An update keeps the take.
  { keyOf: (turn) => [turn.folder, answered(turn)] },
  { keyOf: (turn) => [turn.folder, placeOf(turn)] },
  // It was moved, as when a test is renamed.
  { keyOf: (turn) => [answered(turn), turn.facts.times] },
  { keyOf: (turn) => [turn.folder, recordedGist(turn).messages.length], limit: NEAR },
];

/** Finds which of the old turns each new one was. */
export function pairTurns(
  old: readonly Turn[],
  now: readonly Turn[],
  distanceOf: (before: Turn, after: Turn) => number,
): Pair[] {
  const left = { before: new Set(old), after: new Set(now) };
  const pairs: Pair[] = [];
  for (const { keyOf, limit } of LIKENESSES) {
    const [olds, news] = [left.before, left.after].map((turns) => {
      const groups = new Groups<string, Turn>();
      for (const turn of turns) groups.add(JSON.stringify(keyOf(turn)), turn);
      return groups;
    }) as [Groups<string, Turn>, Groups<string, Turn>];
    for (const key of news.keys()) {
      const [befores, afters] = [olds.of(key), news.of(key)];
      const size = Math.max(befores.length, afters.length);
      const isWeighed = size <= MOST_WEIGHED && (size > 1 || limit !== undefined);
      const options = isWeighed
        ? befores.flatMap((before) =>
            afters.map((after) => ({ before, after, distance: distanceOf(before, after) })),
          )
        : befores
            .slice(0, limit ? 0 : afters.length)
            .map((before, index) => ({ before, after: afters[index] as Turn, distance: 0 }));
      for (const { before, after, distance } of options.sort((one, other) => one.distance - other.distance)) {
        if (distance > (limit ?? Infinity) || !left.before.has(before) || !left.after.delete(after)) continue;
        left.before.delete(before);
        pairs.push({ before, after });
      }
    }
  }
  return [
    ...pairs,
    ...Array.from(left.before, (before) => ({ before })),
    ...Array.from(left.after, (after) => ({ after })),
  ];
}

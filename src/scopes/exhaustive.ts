// With `exhaustive`, a test must play each of its own takes once, and no other test's.

import { TakePositions } from "../sources/take-positions.js";
import { plural } from "../support/printable.js";
import type { Scope } from "./scope.js";

const NAMES_SHOWN = 10;

const times = (count: number): string => (count === 1 ? "once" : `${count} times`);

/** Whether it only goes on with the test of the scope above. */
function isPartOfTest({ parent, settings }: Scope): boolean {
  return parent?.settings.exhaustive === true && parent.settings.folder === settings.folder;
}

/** How many of a turn's takes have been begun, here or below. */
function takesReached(scope: Scope, turn: string): number {
  const below = [...scope.children].map((child) => takesReached(child, turn));
  return Math.max(scope.resource(TakePositions).reached(turn), scope.reachedEarlier.get(turn) ?? 0, ...below);
}

/** Takes that were played too often, or are another test's. */
export function misplayedTakes(scope: Scope): string[] {
  const store = scope.judgedCassettes;
  // A run of a sweep is made to ask again.
  if (!store || (scope.isJudgedApart && isPartOfTest(scope))) return [];
  const { folder } = scope.settings;
  return scope
    .resource(TakePositions)
    .plays()
    .flatMap(([address, count]) => {
      const turn = store.turnAt(address);
      if (!turn) return [];
      const name = store.label(address);
      if (folder !== "" && turn.folder !== "" && turn.folder !== folder)
        return `exhaustive: ${name} was played, but it is another test's. Record this test's own, or give it that folder.`;
      const recorded = turn.facts.times.length;
      return count > recorded
        ? `exhaustive: ${name} was played ${times(count)}, and recorded ${times(recorded)}.`
        : [];
    });
}

/** A test that failed, or missed, has a better reason to show. */
export function unplayedTakes(scope: Scope): string[] {
  const store = scope.judgedCassettes;
  if (!store || isPartOfTest(scope) || scope.hasFailed || scope.misses.length > 0) return [];
  const left = store.turnsIn(scope.settings.folder).flatMap(({ path, facts }) => {
    const [recorded, reached] = [facts.times.length, takesReached(scope, path)];
    const how = reached === 0 ? "never played" : `played ${times(reached)}, and recorded ${times(recorded)}`;
    return reached < recorded ? `exhaustive: ${store.label(path)} was ${how}.` : [];
  });
  const more = left.length - NAMES_SHOWN;
  return more > 0
    ? [...left.slice(0, NAMES_SHOWN), `exhaustive: so were ${plural(more, "more turn")}.`]
    : left;
}

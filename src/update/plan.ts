import type { FolderDraft } from "../cassettes/draft.js";
import { type Resolver, type StoredTurn, Turn } from "../cassettes/turn.js";
import type { UpdateNote } from "../summary/notes.js";

/** One turn to write. It is plain data, since another process may do the writing. */
export interface TurnUpdate {
  readonly stored: StoredTurn;
  /** The turn whose answer it has. */
  readonly old: { readonly cassette: string; readonly number: number; readonly hash: string };
  /** Set where its takes are not just the old turn's. */
  readonly hasNewTakes: boolean;
  readonly note: UpdateNote;
}

/** What a test's update comes to. */
export interface Plan {
  /** The cassette folder, as an absolute path. */
  readonly root: string;
  readonly folder: string;
  readonly steps: readonly TurnUpdate[];
  /** How often each request was answered, by its hash. Set if the folder is this test's alone. */
  readonly plays?: Readonly<Record<string, number>> | undefined;
}

/** Changes each turn where it stands. One that `isNeeded` by another test stays, and the new one goes beside it. */
export function applySteps(
  draft: FolderDraft,
  steps: readonly TurnUpdate[],
  profiles: Resolver,
  isNeeded: (hash: string) => boolean,
): void {
  const current = new Map<TurnUpdate, Turn | undefined>();
  for (const step of steps) {
    const { old, note } = step;
    const mayReplace = note.from === undefined && (note.changes.length === 0 || !isNeeded(old.hash));
    const same = mayReplace ? draft.turnsOf(old.cassette).filter(({ hash }) => hash === old.hash) : [];
    current.set(step, same.find(({ number }) => number === old.number) ?? same[0]);
  }
  // In the order of their files, so that each conversation still reads from top to bottom.
  for (const step of steps.toSorted((one, other) => one.old.number - other.old.number)) {
    const turn = new Turn(step.old.cassette, step.old.number, step.stored, profiles);
    const { request, recordedIn } = step.stored;
    const old = current.get(step);
    if (old) draft.replace(old, step.hasNewTakes ? turn.content() : { request, recordedIn });
    else draft.add(turn.content());
  }
}

/** Removes the takes that a test has not played. Returns how many there were. */
export function keepOnlyPlayed(draft: FolderDraft, plays: Readonly<Record<string, number>>): number {
  const unplayed = draft.turns().filter(({ hash }) => !plays[hash]);
  let count = unplayed.reduce((sum, { stored }) => sum + stored.takes.length, 0);
  if (unplayed.length > 0) draft.removeAll(unplayed);
  for (const turn of draft.turns()) {
    const times = plays[turn.hash] as number;
    // A session is chosen by what its client says, and not by its place.
    if (turn.request.upgrade || turn.facts.times.length <= times) continue;
    count += turn.stored.takes.length - times;
    draft.replace(turn, { takes: turn.playedTakes().slice(0, times) });
  }
  return count;
}

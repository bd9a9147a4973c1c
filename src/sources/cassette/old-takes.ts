import type { FolderDraft } from "../../cassettes/draft.js";
import { readTake } from "../../cassettes/overview.js";
import type { Take } from "../../cassettes/schema.js";
import type { CassetteStore } from "../../cassettes/store.js";
import { playedTakes, type Turn } from "../../cassettes/turn.js";
import { authorOf } from "../../conversation/conversation.js";
import { follows } from "../../conversation/turns.js";
import { tryParse } from "../../support/json.js";
import { stringsIn } from "../../support/strings-in.js";
import type { TapingScope } from "../look-up.js";

const nameOf = (turn: Turn, { recordedAt, headersAt }: Pick<Take, "recordedAt" | "headersAt">): string =>
  `${turn.hash} ${recordedAt} ${headersAt}`;

const namesIn = (turns: Iterable<Turn>): Set<string> =>
  new Set([...turns].flatMap((turn) => turn.stored.takes.map((take) => nameOf(turn, take))));

/** What one test has asked for, so that what it no longer asks for can go once it has been recorded and has passed. */
export class OldTakes {
  private static readonly byScope = new WeakMap<object, OldTakes>();
  /** The test's own folder, as it was before the test. */
  private readonly before: readonly Turn[];
  private readonly matches = new Map<Turn, number>();

  private constructor(
    private readonly scope: TapingScope,
    private readonly store: CassetteStore,
    private readonly folder: string,
  ) {
    this.before = scope.folderOwner ? store.turnsIn(folder) : [];
  }

  /** The first call must come before anything is written for the scope. */
  static of(scope: TapingScope, store: CassetteStore): OldTakes {
    const test = scope.folderOwner ?? scope;
    let own = OldTakes.byScope.get(test);
    if (own?.folder !== scope.settings.folder) {
      const made = new OldTakes(test, store, scope.settings.folder);
      test.onPass(() => made.clear());
      OldTakes.byScope.set(test, made);
      own = made;
    }
    return own;
  }

  noteMatch(turn: Turn): void {
    this.matches.set(turn, (this.matches.get(turn) ?? 0) + 1);
  }

  /** Does nothing unless a take has been written since. */
  async clear(): Promise<void> {
    const { scope, store, folder } = this;
    store.revision();
    // A scope that passed only as part of a command may be a worker's, which ran just some of the folder's tests.
    const isWhole = scope.folderOwner !== undefined && scope.hasPassed;
    const [old, now] = [namesIn(isWhole ? this.before : []), namesIn(store.turnsIn(folder))];
    if (isWhole && old.size > 0 && [...now].some((name) => !old.has(name)))
      return store.writer.edit(folder, (draft) => this.keepOnlyPlayed(draft, old));
    const renewed = [...this.matches.keys()].filter(
      (turn) => turn.folder === folder && turn.stored.takes.some((take) => !now.has(nameOf(turn, take))),
    );
    if (!isWhole && renewed.length > 0)
      await store.writer.edit(folder, (draft) => this.dropStranded(draft, renewed));
  }

  private timesMatched(): Map<string, number> {
    const counts = new Map<string, number>();
    for (const [{ hash }, count] of this.matches) counts.set(hash, (counts.get(hash) ?? 0) + count);
    return counts;
  }

  private keepOnlyPlayed(draft: FolderDraft, old: ReadonlySet<string>): void {
    const counts = this.timesMatched();
    const keptOf = (turn: Turn): Take[] => {
      const takes = playedTakes(turn.takes());
      const isNew = (take: Take): boolean => !old.has(nameOf(turn, take));
      const count = counts.get(turn.hash) ?? 0;
      // A session is chosen by what its client says, and not by its place. While recording, each goes live.
      const wasPlayed = (take: Take, index: number): boolean =>
        take.socket ? count > 0 && !takes.some(isNew) : index < count;
      return takes.filter((take, index) => isNew(take) || wasPlayed(take, index));
    };
    const plans = draft.turns().map((turn) => ({ turn, takes: keptOf(turn) }));
    draft.removeAll(plans.flatMap(({ turn, takes }) => (takes.length === 0 ? turn : [])));
    for (const { turn, takes } of plans)
      if (takes.length > 0 && takes.length < turn.stored.takes.length) draft.replace(turn, { takes });
  }

  /** Other tests may use this folder. So only the turns go that send back an answer which has been replaced. */
  private dropStranded(draft: FolderDraft, renewed: readonly Turn[]): void {
    const matched = this.timesMatched();
    const stranded = renewed.flatMap((before) => {
      const now = draft.current(before);
      if (!now) return [];
      const [oldAnswers, newAnswers] = [answersOf(before), answersOf(now)];
      return draft.turnsOf(now.cassette).filter((later) => {
        const said = matched.has(later.hash) ? undefined : saidAfter(before, later);
        const isSentBack = (answer: string[]): boolean =>
          answer.length > 0 && answer.every((text) => said?.includes(text));
        return oldAnswers.some(isSentBack) && !newAnswers.some(isSentBack);
      });
    });
    draft.removeAll(stranded);
  }
}

/** For each take, the texts that a client sends back to carry on from it. */
function answersOf(turn: Turn): string[][] {
  return turn.playedTakes().map((take) => {
    const parts = readTake(turn.operation, take).answer.choices[0]?.parts ?? [];
    const texts = parts.flatMap((part) => {
      if (part.type === "tool") return [part.id, part.name, ...stringsIn(tryParse(part.arguments))];
      return part.type === "text" ? part.text.trim() : [];
    });
    return texts.filter(Boolean);
  });
}

/** What a later turn gives as the model's answer to an earlier one. */
function saidAfter(earlier: Turn, later: Turn): string | undefined {
  const layout = earlier.operation.codec?.conversation;
  const [start, whole] = [earlier.conversation(), later.conversation()];
  if (!layout || !start || !whole || !follows(whole, start, layout)) return undefined;
  const added = whole.messages.slice(start.messages.length);
  const end = added.findIndex((message) => authorOf(message, layout) !== "model");
  const texts = [...stringsIn(end === -1 ? added : added.slice(0, end))];
  return [...texts, ...stringsIn(texts.map(tryParse))].join("\n");
}

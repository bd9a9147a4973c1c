import type { CassetteStore } from "../cassettes/store.js";
import type { Turn } from "../cassettes/turn.js";
import { recordedGist } from "../changes/contrast.js";
import type { Gist } from "../changes/gist.js";
import { changedShare } from "../changes/words.js";
import { Groups } from "../support/groups.js";
import { lazy } from "../support/lazy.js";
import { stringsIn } from "../support/strings-in.js";
import { withHistories } from "./history.js";

/** No more recordings than this are compared with a request in full. */
const SHORTLIST = 16;
const pools = new WeakMap<CassetteStore, { revision: number; byFolder: Map<string | undefined, Pool> }>();

const textsOf = ({ prompt, system, messages, request }: Gist): string[] =>
  prompt ? [system, ...messages.map(({ text }) => text)] : [[...stringsIn(request)].join("\n")];

/** Turns among which a request may find the one that it replaces. */
export class Pool {
  private readonly byConversation = lazy(() => this.groupedBy(({ conversationKey }) => conversationKey));
  private readonly byLength = lazy(() => this.groupedBy(({ messages }) => messages.length));
  private readonly histories = lazy(() => withHistories(this.turns));
  private readonly texts = new Map<Turn, string[]>();

  constructor(readonly turns: readonly Turn[]) {}

  /** Those directly in a folder or, with none given, all that have been read. */
  static of(store: CassetteStore, folder?: string): Pool {
    const revision = store.revision();
    if (pools.get(store)?.revision !== revision) pools.set(store, { revision, byFolder: new Map() });
    const byFolder = pools.get(store)?.byFolder as Map<string | undefined, Pool>;
    if (!byFolder.has(folder))
      byFolder.set(folder, new Pool(folder === undefined ? store.known() : store.turnsIn(folder)));
    return byFolder.get(folder) as Pool;
  }

  get isSmall(): boolean {
    return this.turns.length <= SHORTLIST;
  }

  /** Those with the very same messages. */
  same(gist: Gist, accepts: (turn: Turn) => boolean = () => true): Turn[] {
    return this.nearest(this.byConversation().of(gist.conversationKey).filter(accepts), gist);
  }

  /** Those with as many messages. */
  alike(gist: Gist, accepts: (turn: Turn) => boolean = () => true): Turn[] {
    return this.nearest(this.byLength().of(gist.messages.length).filter(accepts), gist);
  }

  /** Those of another format that have as many messages, with the ones that they only name. */
  continuing({ messages, operation, conversationKey }: Gist): [Turn, Gist][] {
    const all = this.histories().filter(
      ([turn, whole]) =>
        turn.operation.format !== operation.format && whole.messages.length === messages.length,
    );
    return all.length <= SHORTLIST
      ? all
      : all.filter(([, whole]) => whole.conversationKey === conversationKey);
  }

  private nearest(turns: Turn[], gist: Gist): Turn[] {
    if (turns.length <= SHORTLIST) return turns;
    const own = textsOf(gist);
    // Most turns of a suite have the same system prompt.
    const shares = own.map(() => new Map<string, number>());
    const shareOf = (text: string, index: number): number => {
      const known = shares[index] as Map<string, number>;
      if (!known.has(text)) known.set(text, changedShare(text, own[index] as string));
      return known.get(text) as number;
    };
    const distanceOf = (turn: Turn): number => {
      if (!this.texts.has(turn)) this.texts.set(turn, textsOf(recordedGist(turn)));
      const texts = this.texts.get(turn) as string[];
      return texts.length === own.length
        ? texts.reduce((sum, text, index) => sum + shareOf(text, index), 0)
        : own.length;
    };
    return turns
      .map((turn) => ({ turn, distance: distanceOf(turn) }))
      .sort((one, other) => one.distance - other.distance)
      .slice(0, SHORTLIST)
      .map(({ turn }) => turn);
  }

  private groupedBy(keyOf: (gist: Gist) => number): Groups<number, Turn> {
    const groups = new Groups<number, Turn>();
    for (const turn of this.turns) if (!turn.request.upgrade) groups.add(keyOf(recordedGist(turn)), turn);
    return groups;
  }
}

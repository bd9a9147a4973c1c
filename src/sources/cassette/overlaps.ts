import { durationOf } from "../../cassettes/format/packed-take.js";
import { playedTakes, type Turn } from "../../cassettes/turn.js";

/** A take whose response was open at the same time as another's. Times are in milliseconds since the epoch. */
export interface Overlapped {
  readonly turn: Turn;
  /** Among the takes of its turn that play. */
  readonly index: number;
  readonly start: number;
  readonly end: number;
  /** The takes that ended while it was open. */
  readonly after: Overlapped[];
}

/** A start is stored in whole milliseconds, so two takes in a row can seem to overlap by this much. */
const MARGIN_MS = 2;
/** Each of them waits for those before it in turn. */
const MOST_AWAITED = 8;
/** By then, the folder is plainly not replayed as it was recorded. */
const LEAST_PATIENCE = 1 / 256;

export const idOf = ({ turn, index }: Pick<Overlapped, "turn" | "index">): string => `${index} ${turn.path}`;

/** Which takes of one folder overlapped when they were recorded. */
export class Overlaps {
  /**
   * The share of the usual waits that is kept. It halves whenever a request that was waited for does not come,
   * as in a folder that unrelated tests recorded at the same time.
   */
  patience = 1;
  private readonly byId = new Map<string, Overlapped>();

  constructor(turns: readonly Turn[]) {
    const all: Overlapped[] = [];
    for (const turn of turns) {
      for (const [index, take] of playedTakes(turn.stored.takes).entries()) {
        const start = turn.facts.times[index];
        if (start && take.ending === "finish" && !take.timing && !take.socket)
          all.push({ turn, index, start, end: start + durationOf(take), after: [] });
      }
    }
    all.sort((one, other) => one.end - other.end);
    for (const [index, later] of all.entries()) {
      for (let at = index - 1; at >= Math.max(0, index - MOST_AWAITED); at--) {
        const earlier = all[at] as Overlapped;
        if (earlier.end <= later.start + MARGIN_MS) break;
        if (earlier.end === later.end) continue;
        later.after.push(earlier);
        this.byId.set(idOf(earlier), earlier).set(idOf(later), later);
      }
    }
  }

  of(turn: Turn, index: number): Overlapped | undefined {
    return this.byId.size > 0 && this.patience > LEAST_PATIENCE
      ? this.byId.get(idOf({ turn, index }))
      : undefined;
  }
}

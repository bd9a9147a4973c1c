import type { Clock } from "../../core/clock.js";
import type { Opened, Playing } from "../source.js";
import { idOf, type Overlapped, type Overlaps } from "./overlaps.js";

/** How often a take has been played in a scope. */
interface Plays {
  started: number;
  ended: number;
  endedAt: number;
  readonly watchers: Set<() => void>;
}

interface Replay {
  readonly playing: Playing;
  readonly overlaps: Overlaps;
  readonly clock: Clock;
  readonly speed: number;
}

/** A client that sends requests side by side has sent them all by then. */
const ARRIVAL_MS = 250;
/** The time that a client gets to deal with one answer, before the next ends. */
const GAP_MS = 50;

/** Ends one scope's replays in the order in which they ended when recorded, for apps that gather results as they come. */
export class EndingOrder {
  private readonly plays = new Map<string, Plays>();

  /** Notes that a take starts. Gives what it must wait for before it ends, if anything. */
  start(take: Overlapped, replay: Replay): (() => Promise<void>) | undefined {
    const { playing, clock } = replay;
    const own = this.playsOf(take);
    const round = ++own.started;
    const tell = (): void => {
      for (const watcher of [...own.watchers]) watcher();
    };
    const end = (): void => {
      own.ended++;
      own.endedAt = clock.now();
      tell();
    };
    // A fault has a timing of its own, which nothing else should wait for.
    if (playing.hasFaults) return void end();
    playing.signal.addEventListener("abort", end);
    tell();
    return take.after.length > 0 ? () => this.wait(take, round, replay) : undefined;
  }

  private wait(take: Overlapped, round: number, { playing, overlaps, clock, speed }: Replay): Promise<void> {
    const { startedAt, signal } = playing;
    const duration = take.end - take.start;
    const isAbsent = (earlier: Overlapped): boolean => this.playsOf(earlier).started < round;
    const dueAfter = (earlier: Overlapped): number => {
      const { ended, endedAt } = this.playsOf(earlier);
      if (ended >= round) return endedAt + overlaps.patience * Math.min(GAP_MS, take.end - earlier.end);
      if (!isAbsent(earlier)) return Infinity;
      return (
        startedAt +
        overlaps.patience * Math.min(duration, Math.max(0, earlier.start - take.start) + ARRIVAL_MS)
      );
    };
    // The wait comes on top of the take's own time at this speed.
    const latest = startedAt + duration / speed + duration;
    const wereAbsent = take.after.some(isAbsent);
    return new Promise((resolve) => {
      let cancel = (): void => {};
      const finish = (): void => {
        cancel();
        for (const earlier of take.after) this.playsOf(earlier).watchers.delete(check);
        signal.removeEventListener("abort", finish);
        if (wereAbsent && !signal.aborted)
          overlaps.patience = take.after.some(isAbsent) ? overlaps.patience / 2 : 1;
        resolve();
      };
      const check = (): void => {
        cancel();
        const due = Math.min(latest, Math.max(...take.after.map(dueAfter)));
        // No timer is as short as a millisecond.
        if (due < clock.now() + 1) finish();
        else cancel = clock.at(due, finish);
      };
      for (const earlier of take.after) this.playsOf(earlier).watchers.add(check);
      signal.addEventListener("abort", finish);
      check();
    });
  }

  private playsOf(take: Overlapped): Plays {
    const id = idOf(take);
    if (!this.plays.has(id)) this.plays.set(id, { started: 0, ended: 0, endedAt: 0, watchers: new Set() });
    return this.plays.get(id) as Plays;
  }
}

/** A stream keeps back only its last frame. A plain body is sent whole, with its length. */
export function endingAfter(wait: () => Promise<void>, opened: Opened): Opened | Promise<Opened> {
  const { reply } = opened;
  const { body } = reply;
  if (!reply.framing || body.next) return wait().then(() => opened);
  const next = () => wait().then(() => ({ frames: body.frames.slice(-1), ending: body.ending }));
  return {
    ...opened,
    whole: undefined,
    reply: { ...reply, body: { frames: body.frames.slice(0, -1), next } },
  };
}

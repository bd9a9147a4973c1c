import type { CassetteStore, Summary } from "../../cassettes/store.js";
import type { Call } from "../call.js";
import type { Opened, Playing, Source } from "../source.js";
import { convertTake } from "./convert.js";
import type { HeldStreams } from "./held-streams.js";
import { PreparedTake } from "./prepared-take.js";
import type { TakePositions } from "./take-positions.js";

/** What replay keeps for each scope. */
export interface ReplayState {
  readonly takes: TakePositions;
  readonly held: HeldStreams;
}

/** Answers from cassettes. */
export class Replays {
  private readonly prepared = new WeakMap<Summary, readonly PreparedTake[]>();

  constructor(
    private readonly store: CassetteStore,
    /** Told of each file when it is first used. */
    private readonly onUse: (path: string) => void,
  ) {}

  source(file: Summary, call: Call, state: ReplayState, isConverted: boolean): Source {
    const takes = this.takesOf(file);
    const open = (playing: Playing): Opened => {
      const { index, giveBack } = state.takes.reserve(file.path, takes.length);
      const take = takes[index] as PreparedTake;
      this.releaseHeld(file, state);
      if (isConverted && call.codec) return { reply: convertTake(take, call, call.codec), giveBack };
      if (!playing.hasFaults && take.holds.length === 0) {
        return {
          reply: take.reply,
          whole: take.whole,
          giveBack,
          tokensByFrame: () => take.tokensByFrame(call),
        };
      }
      const frames = take.countedFrames(call);
      const body = state.held.hold(frames, take.ending, take.holds, playing.signal);
      return { reply: { ...take.reply, body }, giveBack };
    };
    return {
      name: isConverted ? "converted" : "cassette",
      isStream: isConverted ? call.body.stream === true : takes.some(({ reply }) => reply.isStream),
      isLive: false,
      file: file.path,
      open,
    };
  }

  private takesOf(file: Summary): readonly PreparedTake[] {
    let takes = this.prepared.get(file);
    if (!takes) {
      const playable = this.store
        .load(file.path)
        .takes.filter(({ ending }) => ending !== "cut" || !file.isWhole);
      takes = playable.map((take) => new PreparedTake(take));
      this.prepared.set(file, takes);
      this.onUse(file.path);
    }
    return takes;
  }

  private releaseHeld({ key, shape }: Summary, { held }: ReplayState): void {
    held.release((cause) => {
      if (cause.key === key()) return true;
      // If the cause's own cassette was edited, its hash is gone, and the place it was sent to must do.
      const isSamePlace = cause.method === shape.request.method && cause.path === shape.request.path;
      return isSamePlace && !(cause.key && this.store.hasKey(cause.key));
    });
  }
}

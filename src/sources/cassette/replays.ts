import type { CassetteStore, Summary } from "../../cassettes/store.js";
import type { Call } from "../call.js";
import type { Opened, Playing, Source, SourceScope } from "../source.js";
import { convertTake } from "./convert.js";
import { HeldStreams } from "./held-streams.js";
import { PreparedTake } from "./prepared-take.js";
import { TakePositions } from "./take-positions.js";

/** Answers from cassettes. */
export class Replays {
  private readonly prepared = new WeakMap<Summary, readonly PreparedTake[]>();

  constructor(
    private readonly store: CassetteStore,
    /** Told of each file when it is first used. */
    private readonly onUse: (path: string) => void,
  ) {}

  source(file: Summary, call: Call, scope: SourceScope, isConverted: boolean): Source {
    const takes = this.takesOf(file, call);
    const open = (playing: Playing): Opened => {
      const { index, giveBack } = scope.resource(TakePositions).reserve(file.path, takes.length);
      const take = takes[index] as PreparedTake;
      this.releaseHeld(file, scope.resource(HeldStreams));
      if (isConverted && call.operation.codec)
        return { reply: convertTake(take, call, call.operation.codec), giveBack };
      if (!playing.hasFaults && take.holds.length === 0) {
        return {
          reply: take.reply,
          whole: take.whole,
          giveBack,
          tokensByFrame: () => take.tokensByFrame(call),
        };
      }
      const frames = take.countedFrames(call);
      const body = scope.resource(HeldStreams).hold(frames, take.ending, take.holds, playing.signal);
      return { reply: { ...take.reply, body }, giveBack };
    };
    return {
      name: isConverted ? "converted" : "cassette",
      isStream: isConverted ? call.operation.framing !== undefined : takes.some(({ reply }) => reply.framing),
      isLive: false,
      file: file.path,
      open,
    };
  }

  private takesOf(file: Summary, { operation }: Call): readonly PreparedTake[] {
    let takes = this.prepared.get(file);
    if (!takes) {
      const playable = this.store
        .load(file.path)
        .takes.filter(({ ending }) => ending !== "cut" || !file.isWhole);
      takes = playable.map((take) => new PreparedTake(take, operation));
      this.prepared.set(file, takes);
      this.onUse(file.path);
    }
    return takes;
  }

  private releaseHeld({ key, shape }: Summary, held: HeldStreams): void {
    held.release((cause) => {
      if (cause.key === key()) return true;
      // If the cause's own cassette was edited, its hash is gone, and the place it was sent to must do.
      const isSamePlace = cause.method === shape.request.method && cause.path === shape.request.path;
      return isSamePlace && !(cause.key && this.store.hasKey(cause.key));
    });
  }
}

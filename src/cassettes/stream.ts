import type { Framing } from "../core/framing.js";
import { framingOf } from "../framing/index.js";
import type { Operation } from "../protocols/operation.js";
import { StreamFollower } from "../protocols/stream-follower.js";
import type { Take } from "./schema.js";
import { frameBytes, type TimedBytes } from "./take.js";

export interface ReadFrame extends TimedBytes {
  readonly isEvent: boolean;
  /** The output tokens that it delivers. */
  readonly tokens: number;
}

export interface RecordedStream {
  readonly framing: Framing;
  /** Whole frames, each with the time of the stored piece that completes it. */
  readonly frames: readonly ReadFrame[];
  /** It has read them all. */
  readonly follower: StreamFollower;
}

/** A take read as a stream, or `undefined` if its body is plain. */
export function streamOf(operation: Operation, take: Take): RecordedStream | undefined {
  const framing = framingOf(take, operation.framing);
  if (!framing) return undefined;
  const splitter = framing.splitter();
  const follower = new StreamFollower(framing, operation);
  const frames = take.frames.flatMap((frame, index) => {
    const whole = splitter.push(frameBytes(frame));
    if (index === take.frames.length - 1) whole.push(...splitter.flush());
    return whole.map((bytes) => ({
      at: frame[0],
      bytes,
      isEvent: framing.isEvent(bytes),
      tokens: follower.push(bytes),
    }));
  });
  return { framing, frames, follower };
}

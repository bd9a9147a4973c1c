import { bytesOf, type Frame } from "../core/frame.js";
import type { Framing } from "../core/framing.js";
import type { FrameChain, Reply } from "../core/reply.js";
import { StreamFollower } from "../protocols/stream-follower.js";
import { continueWith, headOf, prepend, sizeOf, tailOf } from "./chains.js";
import type { CallFacts } from "./kind.js";

/** A live plain body cannot be read ahead to find its middle. This is inside even the shortest JSON. */
const LIVE_PLAIN_POSITION = 1;

export function followerFor(framing: Framing, { profile, operation }: CallFacts): StreamFollower {
  return new StreamFollower(framing, operation, profile.dialect);
}

/** Turns each `after` into a count from the start, reading no further ahead than that takes. */
export class Locator {
  private readonly frames: Frame[];
  private last: FrameChain;
  private isWaiting: boolean;

  constructor(
    private readonly source: Reply,
    private readonly call: CallFacts,
  ) {
    this.frames = [...source.body.frames];
    this.last = source.body;
    this.isWaiting = source.isLive === true;
  }

  /** The source, with whatever was read ahead put back. */
  get reply(): Reply {
    return { ...this.source, body: { ...this.last, frames: this.frames } };
  }

  /** `undefined` for a place before the start, or counted from an end that is not in sight. */
  locate(after: number | undefined): number | undefined {
    if (after === undefined)
      return this.source.framing ? this.firstOutput(this.source.framing) : this.middle();
    if (after >= 0) return after;
    const length = this.length();
    return length === undefined || length + after < 0 ? undefined : length + after;
  }

  private middle(): number {
    const length = this.length();
    return length === undefined ? LIVE_PLAIN_POSITION : Math.floor(length / 2);
  }

  /** Just after the first output, but before the event that ends the answer. */
  private firstOutput(framing: Framing): number {
    const { codec } = this.call.operation;
    const follower = followerFor(framing, this.call);
    const { reader } = follower;
    if (!codec || !reader) return 1;
    let events = 0;
    for (let index = 0; this.has(index); index++) {
      const frame = this.frames[index] as Frame;
      if (!frame.isEvent) continue;
      const tokens = follower.push(bytesOf(frame));
      const { choices, error } = reader.decoded();
      if (error !== undefined || choices.some(({ finish }) => finish)) return events;
      events++;
      if (tokens > 0) return events;
    }
    return this.last.next ? codec.usualFirstOutput : Math.floor(events / 2);
  }

  private length(): number | undefined {
    let length = 0;
    for (let index = 0; this.has(index); index++) {
      length += unitsOf(this.frames[index] as Frame, this.source);
    }
    return this.last.next ? undefined : length;
  }

  private has(index: number): boolean {
    while (index >= this.frames.length && this.last.next && !this.isWaiting) {
      const next = this.last.next();
      if (next instanceof Promise) {
        // A fault may end the reply before anyone awaits this.
        next.catch(() => {});
        this.isWaiting = true;
        this.last = { frames: [], next: () => next };
      } else {
        for (const frame of next.frames) this.frames.push(frame);
        this.last = next;
      }
    }
    return index < this.frames.length;
  }
}

function unitsOf(frame: Frame, { framing }: Reply): number {
  return framing ? Number(frame.isEvent) : sizeOf(frame);
}

/**
 * Passes the body on up to `position`, and lets `edit` replace the rest, if the body gets that far.
 * `at` is the time of that place, and `observe` sees each whole frame before it.
 */
export function editFrom(
  reply: Reply,
  position: number,
  edit: (rest: FrameChain, at: number) => FrameChain,
  observe?: (frame: Frame) => void,
): Reply {
  if (position === 0) return { ...reply, body: edit(reply.body, reply.headAt) };
  let left = position;
  const seek = (chain: FrameChain): FrameChain => {
    for (const [index, frame] of chain.frames.entries()) {
      const units = unitsOf(frame, reply);
      if (units <= left) observe?.(frame);
      if (units < left) {
        left -= units;
        continue;
      }
      const before = chain.frames.slice(0, index);
      const rest = chain.frames.slice(index + 1);
      before.push(units > left ? headOf(frame, left) : frame);
      if (units > left) rest.unshift(tailOf(frame, left));
      return prepend(before, edit({ ...chain, frames: rest }, frame.at));
    }
    return continueWith(chain, chain.frames, seek);
  };
  return { ...reply, body: seek(reply.body) };
}

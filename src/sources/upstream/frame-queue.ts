import type { Frame } from "../../core/frame.js";
import type { Ending, Reel } from "../../core/reply.js";

/** Holds what the provider has sent until the player asks for it, so that a slow client delays no recorded time. */
export class FrameQueue {
  waitingBytes = 0;
  private frames: Frame[] = [];
  private ending: Ending | undefined;
  private wake: (() => void) | undefined;

  constructor(private readonly onEmptied: () => void) {}

  push(frame: Frame): void {
    this.frames.push(frame);
    this.waitingBytes += frame.end - frame.start;
    this.wake?.();
  }

  end(ending: Ending): void {
    this.ending = ending;
    this.wake?.();
  }

  /** All that has come so far. */
  take(): Reel {
    const { frames, ending } = this;
    this.frames = [];
    this.waitingBytes = 0;
    this.wake = undefined;
    this.onEmptied();
    return ending ? { frames, ending } : { frames, next: () => this.next() };
  }

  private async next(): Promise<Reel> {
    if (this.frames.length === 0 && !this.ending) {
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
    return this.take();
  }
}

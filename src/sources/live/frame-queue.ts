import type { Frame } from "../../core/frame.js";
import type { Ending, FrameChain } from "../../core/reply.js";

/** Holds what the provider has sent until the player asks for it, so that a slow client delays no recorded time. */
export class FrameQueue {
  waitingBytes = 0;
  private frames: Frame[] = [];
  private held: Frame[] | undefined;
  private ending: Ending | undefined;
  private wake: (() => void) | undefined;

  constructor(private readonly onEmptied: () => void) {}

  /** Keeps later frames from the player, until `release` or `end`. */
  holdBack(): void {
    this.held ??= [];
  }

  release(): void {
    const { held = [] } = this;
    this.held = undefined;
    for (const frame of held) this.push(frame);
  }

  push(frame: Frame): void {
    if (this.held?.push(frame)) return;
    this.frames.push(frame);
    this.waitingBytes += frame.end - frame.start;
    this.wake?.();
  }

  end(ending: Ending): void {
    this.release();
    this.ending = ending;
    this.wake?.();
  }

  /** All that has come so far. */
  take(): FrameChain {
    const { frames, ending } = this;
    this.frames = [];
    this.waitingBytes = 0;
    this.wake = undefined;
    this.onEmptied();
    return ending ? { frames, ending } : { frames, next: () => this.next() };
  }

  private async next(): Promise<FrameChain> {
    if (this.frames.length === 0 && !this.ending) {
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
    return this.take();
  }
}

import type { Cause } from "../../cassettes/schema.js";
import { type Frame, markerFrame } from "../../core/frame.js";
import type { Ending, FrameChain } from "../../core/reply.js";
import type { Hold } from "./prepared-take.js";

interface Gate {
  readonly cause: Cause;
  readonly open: () => void;
}

/** The replays of one scope that wait for a request, as the recorded stream did. */
export class HeldStreams {
  private readonly closedGates = new Set<Gate>();

  /** The take's frames, stopping at each hold until its request has come. It may come early. */
  hold(frames: readonly Frame[], ending: Ending, holds: readonly Hold[], signal: AbortSignal): FrameChain {
    const opened = holds.map(
      ({ cause }) =>
        new Promise<void>((open) => {
          const gate = { cause, open };
          this.closedGates.add(gate);
          signal.addEventListener("abort", () => this.closedGates.delete(gate));
        }),
    );
    const chainAfter = (index: number): FrameChain => {
      const passed = holds[index - 1];
      const coming = holds[index];
      // The empty pause restarts the recorded times from the moment of release.
      const restart = passed ? [markerFrame(passed.at, { pause: { ms: 0 } })] : [];
      const own = [...restart, ...frames.slice(passed?.position, coming?.position)];
      if (!coming) return { frames: own, ending };
      return {
        frames: own,
        next: () => Promise.resolve(opened[index]).then(() => chainAfter(index + 1)),
      };
    };
    return chainAfter(0);
  }

  /** Opens the first gate that this request was recorded at. */
  release(isCause: (cause: Cause) => boolean): void {
    for (const gate of this.closedGates) {
      if (!isCause(gate.cause)) continue;
      this.closedGates.delete(gate);
      gate.open();
      return;
    }
  }
}

import type { CausingRequest } from "../../cassettes/schema.js";
import type { Clock } from "../../core/clock.js";
import { type Frame, markerFrame } from "../../core/frame.js";
import type { Ending, FrameChain } from "../../core/reply.js";
import type { AbortReason, SourceScope } from "../source.js";
import type { Hold } from "./prepared-take.js";

/** Whom a held stream tells. */
export interface HoldContext {
  /** The cassette, as the user would type it. */
  readonly file: string;
  readonly signal: AbortSignal;
  readonly scope: SourceScope;

  readonly clock: Clock;
  readonly notify: (message: string) => void;
}

interface Gate {
  readonly cause: CausingRequest;
  readonly open: () => void;
  /** Set once the stream has come this far. */
  waiting?: string;
}

/** A client that is going to send its request has usually done so by then. */
const NOTICE_AFTER_MS = 2000;

/** The replays of one scope that wait for a request, as the recorded stream did. */
export class HeldStreams {
  private readonly closedGates = new Set<Gate>();

  /** The take's frames, stopping at each hold until its request has come. It may come early. */
  hold(frames: readonly Frame[], ending: Ending, holds: readonly Hold[], context: HoldContext): FrameChain {
    const waits = holds.map(({ cause }) => this.addGate(cause, context));
    const chainAfter = (index: number): FrameChain => {
      const passed = holds[index - 1];
      const wait = waits[index];
      // The empty pause restarts the recorded times from the moment of release.
      const restart = passed ? [markerFrame(passed.at, { pause: { ms: 0 } })] : [];
      const own = [...restart, ...frames.slice(passed?.position, holds[index]?.position)];
      return wait
        ? { frames: own, next: () => wait().then(() => chainAfter(index + 1)) }
        : { frames: own, ending };
    };
    return chainAfter(0);
  }

  /** Opens the first gate that this request was recorded at. */
  release(isCause: (cause: CausingRequest) => boolean): void {
    for (const gate of this.closedGates) {
      if (!isCause(gate.cause)) continue;
      this.closedGates.delete(gate);
      gate.open();
      return;
    }
  }

  /** The streams that wait now. */
  problems(): string[] {
    return [...this.closedGates].flatMap(({ waiting }) => waiting ?? []);
  }

  /** Returns what the stream calls when it reaches the gate. */
  private addGate(
    cause: CausingRequest,
    { file, signal, scope, clock, notify }: HoldContext,
  ): () => Promise<void> {
    let gate!: Gate;
    const opened = new Promise<void>((open) => {
      gate = { cause, open };
    });
    let cancelNotice = (): void => {};
    this.closedGates.add(gate);
    signal.addEventListener("abort", () => {
      cancelNotice();
      const isGivenUp = this.closedGates.delete(gate) && (signal.reason as AbortReason) === "client";
      if (isGivenUp && gate.waiting) scope.failRun(gate.waiting);
    });
    return async () => {
      const waiting =
        `The stream from ${file} is held until ${cause.method} ${cause.path} comes, as it did when recorded. ` +
        "Send that request, record again, or delete the frame with waitFor.";
      gate.waiting = waiting;
      cancelNotice = clock.at(clock.now() + NOTICE_AFTER_MS, () => notify(waiting));
      await opened;
      cancelNotice();
    };
  }
}

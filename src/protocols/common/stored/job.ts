import type { Storage } from "../../state.js";

export type JobState = "running" | "done" | "cancelled";

/** Work that a client polls for. Its state follows from the clock, so it needs no timer. */
export class Job {
  private readonly startedAt: number;
  private state: JobState = "running";

  constructor(
    private readonly time: Pick<Storage, "clock" | "speed">,
    /** How long it takes at speed 1. */
    private readonly durationMs: number,
  ) {
    this.startedAt = time.clock.now();
  }

  /** At speed 1. */
  get elapsedMs(): number {
    const { clock, speed } = this.time;
    return speed === Infinity ? Infinity : (clock.now() - this.startedAt) * speed;
  }

  get isCancelled(): boolean {
    return this.state === "cancelled";
  }

  poll(): JobState {
    if (this.state === "running" && this.elapsedMs >= this.durationMs) this.state = "done";
    return this.state;
  }

  /** At speed `max` a job ends only when it is polled, or no test could cancel one. */
  cancel(): JobState {
    if (this.time.speed !== Infinity) this.poll();
    if (this.state === "running") this.state = "cancelled";
    return this.state;
  }
}

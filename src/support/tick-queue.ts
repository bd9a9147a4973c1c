import { SLICE_MS } from "./slices.js";

/**
 * Runs jobs back to back at the end of a tick, for a few milliseconds at most. A system call
 * leaves the processor's caches cold, so work that is done between two of them costs far more.
 */
export class TickQueue {
  private readonly jobs: (() => void)[] = [];

  add(job: () => void): void {
    if (this.jobs.push(job) === 1) setImmediate(this.runSome);
  }

  private readonly runSome = (): void => {
    const { jobs } = this;
    const sliceEnd = performance.now() + SLICE_MS;
    // A job that is added meanwhile belongs to a later tick.
    const waiting = jobs.length;
    let done = 0;
    do jobs[done++]?.();
    while (done < waiting && performance.now() < sliceEnd);
    jobs.splice(0, done);
    if (jobs.length > 0) setImmediate(this.runSome);
  };
}

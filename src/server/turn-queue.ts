/**
 * Runs the jobs of one turn of the event loop back to back, at its end. A system call leaves the processor's
 * caches and branch predictor cold, so requests that are each handled between two of them cost far more.
 */
export class TurnQueue {
  private jobs: (() => void)[] = [];

  add(job: () => void): void {
    if (this.jobs.push(job) === 1) setImmediate(this.runAll);
  }

  private readonly runAll = (): void => {
    const { jobs } = this;
    this.jobs = [];
    for (const job of jobs) job();
  };
}

import { RecentMap } from "../../support/recent-map.js";

const REQUESTS_COUNTED = 50_000;

/** How often one scope has answered each request, so that a repeat gets a new id, and the same one in every run. */
export class Repeats {
  private readonly counts = new RecentMap<number, number>(REQUESTS_COUNTED);

  /** `repeat` is 0 the first time. */
  count(fingerprint: number): { repeat: number; giveBack: () => void } {
    const repeat = this.counts.get(fingerprint) ?? 0;
    this.counts.set(fingerprint, repeat + 1);
    const giveBack = (): void => {
      if (this.counts.get(fingerprint) === repeat + 1) this.counts.set(fingerprint, repeat);
    };
    return { repeat, giveBack };
  }
}

import type { LogEntry } from "./log-entry.js";

export interface Total {
  readonly labels: {
    readonly provider: string;
    readonly source: string;
    readonly status: number;
    readonly outcome: string;
  };
  requests: number;
  events: number;
  milliseconds: number;
}

/** Counts since the server started. Plain numbers, so that no metrics library is on a request's path. */
export class Totals {
  readonly byKind = new Map<string, Total>();
  readonly faults = new Map<string, number>();
  open = 0;
  /** Misses that must fail a run: strict ones, and any while a cassette is unreadable. */
  misses = 0;

  /** `provider` must come from a bounded set. */
  count(
    provider: string,
    { source = "miss", status = 0, outcome, events, totalMs = 0, fired }: LogEntry,
  ): void {
    const kind = `${provider} ${source} ${status} ${outcome}`;
    const labels = { provider, source, status, outcome };
    const total = this.byKind.get(kind) ?? { labels, requests: 0, events: 0, milliseconds: 0 };
    this.byKind.set(kind, total);
    total.requests++;
    total.events += events;
    total.milliseconds += totalMs;
    for (const { fault } of fired) this.faults.set(fault.type, (this.faults.get(fault.type) ?? 0) + 1);
  }
}

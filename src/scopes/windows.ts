import type { Clock } from "../core/clock.js";
import { RecentMap } from "../support/recent-map.js";

/** In the order that they are checked. */
export const COUNTERS = ["requests", "tokens", "concurrent"] as const;
export type Counter = (typeof COUNTERS)[number];
export type Counts = Record<Counter, number>;

/** What a request asks of a window. */
export interface Claim {
  /** The window's name. It holds an API key. */
  readonly name: string;
  readonly windowMs: number;
  readonly cost: Counts;
  readonly limit: Partial<Record<Counter, number | undefined>>;
}

export interface WindowState {
  readonly used: Counts;
  readonly resetMs: number;
}

export interface Denied extends WindowState {
  readonly exceeded: Counter;
}

export interface Granted extends WindowState {
  /** Frees the place. The tokens go to the window that admitted it, or a promise made in Retry-After could not be kept. */
  release(outputTokens: number): void;
}

export interface Refundable extends Granted {
  /** Takes the whole cost back, in place of `release`. */
  refund(): void;
}

/** One scope's rate windows in Redis. They count as `LocalWindows` do. */
export interface Windows {
  take(claim: Claim): Promise<Denied | Refundable>;
}

/** The windows of every scope, where replicas share them. */
export interface SharedWindows {
  open(): Promise<void>;
  of(scope: string): Windows;
  clear(scope: string): Promise<void>;
  close(): Promise<void>;
}

const WINDOWS_KEPT = 10_000;

/** One scope's rate windows: fixed ones, each opened by its first claim. */
export class LocalWindows {
  /** Made on first use, as most scopes have no limit. */
  private windows: RecentMap<string, Counts & { start: number }> | undefined;

  constructor(private readonly clock: Clock) {}

  /** In one step, adds the whole cost, or nothing if any counter would pass its limit. */
  take({ name, windowMs, cost, limit }: Claim): Denied | Granted {
    this.windows ??= new RecentMap(WINDOWS_KEPT);
    const used = this.windows.get(name) ?? { start: -Infinity, requests: 0, tokens: 0, concurrent: 0 };
    this.windows.set(name, used);
    const now = this.clock.now();
    if (now >= used.start + windowMs) Object.assign(used, { start: now, requests: 0, tokens: 0 });
    const { start } = used;
    const resetMs = Math.ceil(windowMs - (now - start));
    const exceeded = COUNTERS.find((counter) => used[counter] + cost[counter] > (limit[counter] ?? Infinity));
    if (exceeded) return { used, resetMs, exceeded };
    for (const counter of COUNTERS) used[counter] += cost[counter];
    const release = (outputTokens: number): void => {
      used.concurrent--;
      if (used.start === start) used.tokens += outputTokens;
    };
    return { used, resetMs, release };
  }
}

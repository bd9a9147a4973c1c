import { createHash, randomUUID } from "node:crypto";
import {
  type Claim,
  COUNTERS,
  type Denied,
  type Refundable,
  type SharedWindows,
  type Windows,
} from "../windows.js";
import { RedisConnection } from "./connection.js";
import { LEASE_MS } from "./scripts.js";

type Keys = readonly [index: string, window: string, places: string];
type TakeReply = [
  windowId: string,
  resetMs: number,
  exceeded: number,
  requests: number,
  tokens: number,
  concurrent: number,
];

const RENEW_MS = LEASE_MS / 5;

/** Names hold API keys, which must not reach Redis. */
function digest(name: string): string {
  return createHash("sha256").update(name).digest("hex").slice(0, 32);
}

function indexKey(scope: string): string {
  return `tokentape:${digest(scope)}`;
}

function keysOf(scope: string, { name }: Claim): Keys {
  const index = indexKey(scope);
  const window = `${index}:${digest(name)}`;
  return [index, window, `${window}:places`];
}

/** Rate windows in Redis. An open response holds its place by a lease, so a replica that dies frees its places. */
export class RedisWindows implements SharedWindows {
  private readonly redis: RedisConnection;
  /** This replica's places, by their ids. */
  private readonly held = new Map<string, Keys>();
  private renewing: NodeJS.Timeout | undefined;
  private renewedAt = performance.now();

  constructor(url: string, notify: (message: string) => void) {
    this.redis = new RedisConnection(url, notify, () => this.renew(true));
  }

  async open(): Promise<void> {
    await this.redis.open();
    this.renewing = setInterval(() => this.renew(performance.now() - this.renewedAt >= LEASE_MS), RENEW_MS);
  }

  of(scope: string): Windows {
    return { take: (claim) => this.take(keysOf(scope, claim), claim) };
  }

  async clear(scope: string): Promise<void> {
    await this.redis.run("clear", [indexKey(scope)]);
  }

  close(): Promise<void> {
    clearInterval(this.renewing);
    return this.redis.close();
  }

  private async take(keys: Keys, { windowMs, cost, limit }: Claim): Promise<Denied | Refundable> {
    const { redis, held } = this;
    const place = randomUUID();
    const free = (script: "release" | "refund", windowId: string, tokens: number): void => {
      held.delete(place);
      redis.send(script, keys, [place, windowId, tokens]);
    };
    const terms = COUNTERS.flatMap((counter) => [cost[counter], limit[counter] ?? ""]);
    const wasUp = redis.isUp;
    const reply = await redis.run("take", keys, [place, Math.ceil(windowMs), ...terms]).catch((error) => {
      // Redis may have counted it, or may yet, though no answer came.
      if (wasUp) free("refund", "", -cost.tokens);
      throw error;
    });
    const [windowId, resetMs, index, requests, tokens, concurrent] = reply as TakeReply;
    const state = { used: { requests, tokens, concurrent }, resetMs };
    const exceeded = COUNTERS[index];
    if (exceeded) return { ...state, exceeded };
    held.set(place, keys);
    return {
      ...state,
      release: (outputTokens) => free("release", windowId, outputTokens),
      refund: () => free("refund", windowId, -cost.tokens),
    };
  }

  /** A place that is missing was cleared by a reset, unless Redis or this process has been away. */
  private renew(wasAway: boolean): void {
    if (!this.redis.isUp) return;
    this.renewedAt = performance.now();
    const byWindow = new Map<string, { keys: Keys; places: string[] }>();
    for (const [place, keys] of this.held) {
      const group = byWindow.get(keys[1]) ?? { keys, places: [] };
      byWindow.set(keys[1], group);
      group.places.push(place);
    }
    for (const { keys, places } of byWindow.values())
      this.redis.send("renew", keys, [wasAway ? "restore" : "", ...places]);
  }
}

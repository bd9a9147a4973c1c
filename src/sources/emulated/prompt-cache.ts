import type { Usage } from "../../core/answer.js";
import type { CachePrefix } from "../../protocols/codec.js";

/** At least this many prefixes are kept, and at most twice as many. */
const PREFIXES_KEPT = 50_000;
const HOUR_MS = 3_600_000;

/** The prefixes that one scope has sent, with the time at which each expires. */
export class PromptCache {
  private recent = new Map<number, number>();
  private older = new Map<number, number>();

  /** The usage of a request with these prefixes, which are then cached. */
  charge(usage: Usage, prefixes: readonly CachePrefix[], now: number): Usage {
    const hit = prefixes.findLast(({ key }) => (this.recent.get(key) ?? this.older.get(key) ?? -1) > now);
    if (this.recent.size > PREFIXES_KEPT) [this.older, this.recent] = [this.recent, new Map()];
    let kept = 0;
    let keptLong = 0;
    for (const { key, tokens, keepMs } of prefixes) {
      if (keepMs === undefined) continue;
      this.recent.set(key, now + keepMs);
      kept = tokens;
      if (keepMs >= HOUR_MS) keptLong = tokens;
    }
    const cacheRead = Math.min(hit?.tokens ?? 0, usage.input);
    const beyondRead = (tokens: number): number => Math.max(Math.min(tokens, usage.input) - cacheRead, 0);
    return { ...usage, cacheRead, cacheWrite: beyondRead(kept), longCacheWrite: beyondRead(keptLong) };
  }
}

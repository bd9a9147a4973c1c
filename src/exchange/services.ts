import type { CassetteStore } from "../cassettes/store.js";
import type { Clock } from "../core/clock.js";
import type { LogEntry } from "../log/log-entry.js";
import type { RequestLog } from "../log/request-log.js";
import type { Totals } from "../log/totals.js";
import type { Finder } from "../matching/finder.js";
import type { Registry } from "../providers/registry.js";
import type { Redactor } from "../redaction/redactor.js";
import type { Scope } from "../scopes/scope.js";
import type { Scopes } from "../scopes/scopes.js";
import type { SharedWindows } from "../scopes/windows.js";
import type { Replays } from "../sources/cassette/replays.js";
import type { Recorder } from "../sources/live/recorder.js";
import type { Surroundings } from "../surroundings/surroundings.js";
import type { ContentCache } from "./content-cache.js";

export interface Cassettes {
  readonly store: CassetteStore;
  readonly finder: Finder;
  readonly replays: Replays;
  readonly here: Surroundings;
  /** In milliseconds since the epoch. A take from later was recorded in this run. */
  readonly startedAt: number;
  /** Set while `prune` is watching. */
  readonly onNearMiss: ((path: string) => void) | undefined;
}

/** What all the exchanges of one server share. */
export interface Services {
  readonly clock: Clock;
  readonly environment: NodeJS.ProcessEnv;
  readonly redactor: Redactor;
  readonly profiles: Registry;
  readonly cassettes: Cassettes | undefined;
  readonly recorder: Recorder | undefined;
  readonly contents: ContentCache;
  readonly scopes: Scopes;
  readonly sharedWindows?: SharedWindows | undefined;
  readonly log: RequestLog;
  readonly totals: Totals;
  /** Called as each request ends. */
  readonly listeners: Set<(entry: LogEntry, scope: Scope) => void>;
}

/** Those with a profile, and those known only by their cassettes. */
export function providerNames({ profiles, cassettes }: Services): string[] {
  return [...new Set([...profiles.keys(), ...(cassettes?.store.providers() ?? [])])];
}

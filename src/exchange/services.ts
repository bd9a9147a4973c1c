import type { Redactor } from "../cassettes/redaction/redactor.js";
import type { CassetteStore } from "../cassettes/store.js";
import type { Clock } from "../core/clock.js";
import type { Profile } from "../providers/profile.js";
import type { Replays } from "../sources/cassette/replays.js";
import type { Recorder } from "../sources/upstream/recorder.js";
import type { ContentCache } from "./content-cache.js";
import type { LogEntry } from "./log-entry.js";
import type { RequestLog } from "./request-log.js";
import type { Scopes } from "./scopes.js";
import type { Totals } from "./totals.js";

/** What all the exchanges of one server share. */
export interface Services {
  readonly clock: Clock;
  readonly redactor: Redactor;
  readonly profiles: ReadonlyMap<string, Profile>;
  readonly cassettes: { readonly store: CassetteStore; readonly replays: Replays } | undefined;
  readonly recorder: Recorder | undefined;
  readonly contents: ContentCache;
  readonly scopes: Scopes;
  readonly log: RequestLog;
  readonly totals: Totals;
  /** Called as each request ends. */
  readonly listeners: Set<(entry: LogEntry) => void>;
}

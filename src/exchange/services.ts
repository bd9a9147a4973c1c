import type { Clock } from "../core/clock.js";
import type { LogEntry } from "../log/log-entry.js";
import type { RequestLog } from "../log/request-log.js";
import type { Totals } from "../log/totals.js";
import type { Registry } from "../providers/registry.js";
import type { Redactor } from "../redaction/redactor.js";
import type { Scope } from "../scopes/scope.js";
import type { Scopes } from "../scopes/scopes.js";
import type { SharedWindows } from "../scopes/windows.js";
import type { Taping } from "../sources/look-up.js";
import type { RunNotes } from "../summary/run-notes.js";
import type { Updater } from "../update/updater.js";
import type { ContentCache } from "./content-cache.js";

/** What all the exchanges of one server share. */
export interface Services extends Taping {
  readonly clock: Clock;
  readonly environment: NodeJS.ProcessEnv;
  readonly redactor: Redactor;
  readonly profiles: Registry;
  readonly contents: ContentCache;
  readonly scopes: Scopes;
  readonly sharedWindows?: SharedWindows | undefined;
  readonly log: RequestLog;
  readonly totals: Totals;
  readonly notes: RunNotes;
  /** Set while updating. */
  readonly updater?: Updater | undefined;
  /** Called as each request ends. */
  readonly listeners: Set<(entry: LogEntry, scope: Scope) => void>;
}

/** Those with a profile, and those known only by their cassettes. */
export function providerNames({ profiles, cassettes }: Services): string[] {
  return [...new Set([...profiles.keys(), ...(cassettes?.store.providers() ?? [])])];
}

import type { Batch } from "../core/frame.js";
import type { LogEntry } from "../log/log-entry.js";
import type { Scope } from "../scopes/scope.js";
import type { Call } from "../sources/call.js";
import type { Services } from "./services.js";

/** What the log holds for each write beside its bytes. */
const DELIVERY_BYTES = 160;

export function accountArrival(call: Call, scope: Scope, { log, totals }: Services): LogEntry {
  totals.open++;
  return log.open(scope.name, scope.entries, call);
}

export function accountWrite(entry: LogEntry, at: number, batch: Batch, { log }: Services): void {
  entry.noteSent(at, batch);
  // The frames of a cassette that is played again and again are held anyway.
  const isHeld = entry.tokensByFrame !== undefined && entry.call.content.isShared;
  if (entry.deliveries) log.charge(entry, DELIVERY_BYTES + (isHeld ? 0 : batch.bytes.length));
}

/** Call it once the entry has its outcome. */
export function accountEnd(
  entry: LogEntry,
  scope: Scope,
  { clock, totals, profiles, listeners }: Services,
): void {
  const { provider, id, outcome, events } = entry;
  scope.lastUsedAt = clock.now();
  for (const fault of entry.planned.length > entry.fired.length ? entry.unreached : []) {
    const where = `${provider} request ${id} was ${outcome} after ${events} events`;
    scope.report(`The fault ${JSON.stringify(fault)} was never reached: ${where}.`);
  }
  totals.open--;
  totals.count(profiles.has(provider) ? provider : "other", entry);
  for (const listener of listeners) listener(entry, scope);
}

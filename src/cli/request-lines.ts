import { describeChanges, listChanges } from "../changes/description.js";
import { nearestTo } from "../exchange/miss.js";
import type { Services } from "../exchange/services.js";
import { scopePath } from "../ingress/route.js";
import type { LogEntry } from "../log/log-entry.js";
import type { Scope } from "../scopes/scope.js";
import { plural } from "../support/printable.js";
import { formatDuration } from "./terminal.js";

/** Seeking a near miss looks at every cassette. Under load, the lines that wait for it would pile up. */
const MOST_SEARCHES = 16;

function requestLine(entry: LogEntry, services: Services): string {
  const { method, provider, path } = entry.call.content.stored;
  const place = services.redactor
    .forHeaders(entry.call.headers)
    .text(`${scopePath(entry.scope)}/${provider}${path}`)
    .slice(0, 200);
  const faults = entry.fired.map(({ fault }) => fault.type).join(", ");
  const columns = [
    new Date().toTimeString().slice(0, 8),
    (entry.source ?? "-").padEnd(9),
    entry.status ?? "---",
    `${method} ${place}`,
    plural(entry.events, "event"),
    formatDuration(entry.totalMs ?? 0),
    entry.outcome === "completed" ? "" : entry.outcome,
    entry.stale ? "stale" : "",
    faults && `(${faults})`,
  ];
  return columns.filter(Boolean).join("  ");
}

/** Prints a line for each request as it ends, and below it whatever needs explaining. */
export function logRequests(services: Services, print: (line: string) => void): void {
  const explained = new Set<string>();
  let searches = 0;
  const explainNearMiss = async (entry: LogEntry, { settings }: Scope): Promise<void> => {
    searches++;
    const nearest = await nearestTo(entry.call, services, settings).finally(() => searches--);
    if (!nearest?.isNear) return;
    const file = services.cassettes?.store.label(nearest.contrast.turn.path);
    const changes = listChanges(describeChanges(nearest.contrast.changes(), entry.redactor));
    print(`  near miss: ${file}, but ${changes}; tokentape record ${entry.provider} records it`);
  };
  services.listeners.add((entry, scope) => {
    print(requestLine(entry, services));
    // A command ends with a summary, so there each cause is explained only once.
    const cause = services.notes.again && entry.miss?.changes.map(({ title }) => title).join();
    if (entry.message && !(cause && explained.has(cause))) print(`  ${entry.message}`);
    if (cause) explained.add(cause);
    for (const fault of entry.unreached) print(`  the fault ${JSON.stringify(fault)} was never reached`);
    const couldHaveMatched = entry.source === "generated" && entry.rawMessage === undefined;
    if (couldHaveMatched && searches < MOST_SEARCHES) explainNearMiss(entry, scope).catch(() => {});
  });
}

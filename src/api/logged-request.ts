import { inspect } from "node:util";
import type { LogEntry, RequestRecord } from "../log/log-entry.js";

/** An entry of the log. Its fields follow the response while it is open. */
export interface LoggedRequest extends RequestRecord {
  /** Resolves when the response has ended, however it did. */
  readonly ended: Promise<LoggedRequest>;
}

const FIELDS = [
  "id",
  "scope",
  "provider",
  "format",
  "request",
  "source",
  "status",
  "cassette",
  "message",
  "faults",
  "unreached",
  "events",
  "tokens",
  "timings",
  "outcome",
] as const satisfies readonly (keyof RequestRecord)[];

const views = new WeakMap<LogEntry, LoggedRequest>();

/** Shows only the redacted fields, so that a failed assertion prints no key. */
export function viewOf(entry: LogEntry): LoggedRequest {
  const known = views.get(entry);
  if (known) return known;
  const view = Object.defineProperties({} as LoggedRequest, {
    ...Object.fromEntries(FIELDS.map((field) => [field, { enumerable: true, get: () => entry[field] }])),
    ended: { get: (): Promise<LoggedRequest> => entry.ended.then(() => view) },
    [inspect.custom]: { value: () => entry.toJSON() },
  });
  views.set(entry, view);
  return view;
}

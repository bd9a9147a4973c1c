import { inspect } from "node:util";
import type { LogEntry } from "../log/log-entry.js";
import { RECORD_FIELDS, type RequestRecord } from "../log/record.js";

/** An entry of the log. Its fields follow the response while it is open. */
export interface LoggedRequest extends RequestRecord {
  /** Resolves when the response has ended, however it did. */
  readonly ended: Promise<LoggedRequest>;
}

const views = new WeakMap<LogEntry, LoggedRequest>();

/** Shows only the redacted fields, so that a failed assertion prints no key. */
export function viewOf(entry: LogEntry): LoggedRequest {
  const known = views.get(entry);
  if (known) return known;
  const view = Object.defineProperties({} as LoggedRequest, {
    ...Object.fromEntries(
      RECORD_FIELDS.map((field) => [field, { enumerable: true, get: () => entry[field] }]),
    ),
    ended: { get: (): Promise<LoggedRequest> => entry.ended.then(() => view) },
    [inspect.custom]: { value: () => entry.toJSON() },
  });
  views.set(entry, view);
  return view;
}

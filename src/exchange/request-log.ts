import type { Redactor } from "../cassettes/redaction/redactor.js";
import { LIMITS } from "../core/limits.js";
import type { Call } from "../sources/call.js";
import { LogEntry } from "./log-entry.js";

/** Roughly what an entry and its headers take in memory. */
const ENTRY_BYTES = 2048;
/** A body is held as bytes, and again as values. */
const BODY_COPIES = 2;

/** One scope's entries, oldest first. */
export type ScopeLog = Set<LogEntry>;

/** The requests of every scope, under one bound on bytes. The oldest go first. */
export class RequestLog {
  private readonly all = new Map<LogEntry, ScopeLog>();
  private bytes = 0;
  private lastId = 0;

  constructor(private readonly redactor: Redactor) {}

  get entries(): LogEntry[] {
    return [...this.all.keys()];
  }

  open(scope: string, own: ScopeLog, call: Call): LogEntry {
    const entry = new LogEntry(++this.lastId, scope, call, this.redactor);
    if (own.size >= LIMITS.logEntriesPerScope) this.remove(own.values().next().value as LogEntry);
    own.add(entry);
    this.all.set(entry, own);
    this.charge(entry, ENTRY_BYTES + call.content.raw.bytes.length * BODY_COPIES);
    return entry;
  }

  /** Counts memory that an entry has come to hold, and makes room for it. */
  charge(entry: LogEntry, bytes: number): void {
    if (!this.all.has(entry)) return;
    entry.weight += bytes;
    this.bytes += bytes;
    if (this.bytes > LIMITS.logBytes) this.makeRoom(entry);
  }

  clear(own: ScopeLog): void {
    for (const entry of own) this.remove(entry);
  }

  private makeRoom(growing: LogEntry): void {
    // A long response gives up its own bytes before it pushes out everyone else's entries.
    if (growing.weight > LIMITS.logBytes / 4) this.dropDeliveries(growing);
    for (const entry of this.all.keys()) {
      if (this.bytes <= LIMITS.logBytes * 0.9) return;
      // A test may be waiting on an open request.
      if (entry.outcome === "streaming") this.dropDeliveries(entry);
      else this.remove(entry);
    }
  }

  private dropDeliveries(entry: LogEntry): void {
    const kept = Math.min(entry.weight, ENTRY_BYTES + entry.call.content.raw.bytes.length * BODY_COPIES);
    this.bytes -= entry.weight - kept;
    entry.weight = kept;
    entry.deliveries = undefined;
  }

  private remove(entry: LogEntry): void {
    this.all.get(entry)?.delete(entry);
    if (this.all.delete(entry)) this.bytes -= entry.weight;
    if (entry.outcome === "streaming") entry.deliveries = undefined;
  }
}

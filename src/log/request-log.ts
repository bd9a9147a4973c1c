import { Node, Yallist } from "yallist";
import type { Framing } from "../core/framing.js";
import type { Redactor } from "../redaction/redactor.js";
import type { Call } from "../sources/call.js";
import { LIMITS } from "../support/limits.js";
import { LogEntry } from "./log-entry.js";
import { EntryList, type Slot } from "./slot.js";

/** Roughly what an entry and its headers take in memory. */
const ENTRY_BYTES = 2048;
/** A body is held as bytes, and again as values. */
const BODY_COPIES = 2;
const LONG_RESPONSE_BYTES = 128 * 1024;
/** The most that one request, or all open responses, may count for, so that they cannot push out everyone else's. */
const LARGEST_SHARE = LIMITS.logBytes / 4;

export class ScopeLog extends EntryList<LogEntry> {}

/** The requests of every scope, under one bound on bytes. The oldest go first, a large scope's before others'. */
export class RequestLog {
  private readonly all = new Yallist<LogEntry>();
  /** The latest request that is too large to count. It is kept until the next such one. */
  private oversized: LogEntry | undefined;
  private bytes = 0;
  private openBytes = 0;
  private lastId = 0;

  constructor(private readonly redactor: Redactor) {}

  get entries(): LogEntry[] {
    return this.all.toArray();
  }

  open(scope: string, own: ScopeLog, call: Call): LogEntry {
    const entry = new LogEntry(++this.lastId, scope, call, this.redactor);
    let requestBytes = ENTRY_BYTES + call.content.size * BODY_COPIES;
    if (requestBytes > LARGEST_SHARE) {
      if (this.oversized) this.remove(this.oversized);
      this.oversized = entry;
      requestBytes = ENTRY_BYTES;
    }
    if (own.head && own.length >= LIMITS.logEntriesPerScope) this.remove(own.head.value);
    const slot = { entry, own, inOwn: new Node(entry), inAll: new Node(entry), requestBytes, bytes: 0 };
    entry.slot = slot;
    own.pushNode(slot.inOwn);
    this.all.pushNode(slot.inAll);
    this.charge(entry, requestBytes);
    return entry;
  }

  /** Counts memory that an entry has come to hold, and makes room for it. */
  charge({ slot }: LogEntry, bytes: number): void {
    if (!slot) return;
    this.count(slot, bytes);
    // Long responses to slow readers would fill the log with bytes that are seldom looked at.
    if (this.openBytes > LARGEST_SHARE && slot.bytes - slot.requestBytes > LONG_RESPONSE_BYTES)
      this.dropDeliveries(slot);
    if (this.bytes <= LIMITS.logBytes) return;
    const isFull = (): boolean => this.bytes > LIMITS.logBytes * 0.9;
    this.trim(slot.own, () => isFull() && slot.own.bytes > LARGEST_SHARE);
    this.trim(this.all, isFull);
  }

  /** Call it as the entry's response ends. */
  close({ slot }: LogEntry): void {
    if (slot) this.openBytes -= slot.bytes;
  }

  /** Keeps, of a replayed stream that has ended, only the way to make it again. */
  dropBytes(entry: LogEntry, bytesAgain: () => Buffer, framing: Framing): void {
    if (entry.slot) this.count(entry.slot, -entry.dropBytes(bytesAgain, framing));
  }

  clear(own: ScopeLog): void {
    while (own.head) this.remove(own.head.value);
    own.dropped = 0;
  }

  private trim(list: Yallist<LogEntry>, isNeeded: () => boolean): void {
    for (let node = list.head; node && isNeeded(); ) {
      const entry = node.value;
      node = node.next;
      // A test may be waiting on an open request.
      if (entry.outcome === "streaming") this.dropDeliveries(entry.slot as Slot<LogEntry>);
      else this.remove(entry);
    }
  }

  private count(slot: Slot<LogEntry>, bytes: number): void {
    slot.bytes += bytes;
    slot.own.bytes += bytes;
    this.bytes += bytes;
    if (slot.entry.outcome === "streaming") this.openBytes += bytes;
  }

  private dropDeliveries(slot: Slot<LogEntry>): void {
    this.count(slot, slot.requestBytes - slot.bytes);
    slot.entry.dropDeliveries();
  }

  private remove(entry: LogEntry): void {
    const { slot } = entry;
    if (!slot) return;
    entry.slot = undefined;
    this.count(slot, -slot.bytes);
    slot.own.removeNode(slot.inOwn);
    slot.own.dropped++;
    this.all.removeNode(slot.inAll);
    if (entry.outcome === "streaming") entry.dropDeliveries();
    if (entry === this.oversized) this.oversized = undefined;
  }
}

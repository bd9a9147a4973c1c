import { type Node, Yallist } from "yallist";

/**
 * One scope's entries, oldest first. These are linked lists because a busy `Set` leaves old tables behind
 * that keep all they held alive, which made the garbage collector a quarter of the server's work.
 */
export class EntryList<Entry> extends Yallist<Entry> {
  bytes = 0;
  /** How many have been dropped to make room. */
  dropped = 0;
}

/** An entry's place in the log. */
export interface Slot<Entry> {
  readonly entry: Entry;
  readonly own: EntryList<Entry>;
  readonly inOwn: Node<Entry>;
  readonly inAll: Node<Entry>;
  readonly requestBytes: number;
  bytes: number;
}

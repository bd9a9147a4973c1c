/** Names and values in turn. Merging headers into one object would take a tenth of a whole replay. */
export type HeaderList = (string | string[])[];

/** Where one response goes: an HTTP/1.1 connection, an HTTP/2 stream, or memory. */
export interface Sink {
  readonly isHeadSent: boolean;
  /** `end` has been called, and all that was written has left. */
  readonly isFinished: boolean;
  /** The request was a HEAD, so whatever is written is dropped. */
  readonly omitsBody: boolean;
  /** The head may be held until the next `write` or `end`. */
  head(status: number, headers: HeaderList): void;
  /** No bytes send just the head. `false` asks the writer to wait for `onDrain`. */
  write(bytes: Buffer): boolean;
  end(bytes: Buffer): void;
  /** Breaks the response off in mid-body, once the client has had time to read what was written. */
  breakOff(how: "close" | "reset"): void;
  /** Breaks it off at once. */
  destroy(): void;
  /** Calls back once, when more may be written. */
  onDrain(listener: () => void): void;
  /** Calls back when the response is over, whether it finished, was broken off, or the client left. */
  onClose(listener: () => void): void;
}

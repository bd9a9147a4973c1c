/** One event of a stream, however it is framed. */
export interface StreamEvent {
  /** Its name, where the framing has names. */
  readonly event?: string | undefined;
  readonly data: string;
  /** Set where `data` is known to hold no line end. Looking for one would copy each delta once more. */
  readonly isOneLine?: boolean;
}

/** Cuts a byte stream into frames as it arrives. The frames, joined, are exactly the bytes pushed. */
export interface Splitter {
  /** The size of the frame that is not yet whole. */
  readonly pendingBytes: number;
  /** The offsets in `chunk` at which a frame ends. Call this or `push`, never both. */
  frameEnds(chunk: Buffer): number[];
  push(chunk: Buffer): Buffer[];
  /** Gives up what is held, whole or not. */
  flush(): Buffer[];
}

/** A way to put events into a response body. */
export interface Framing {
  readonly name: "sse" | "ndjson" | "json-array" | "eventstream" | "websocket";
  readonly contentType: string;
  /** What is sent in a gap, if the framing has something that is no event. */
  readonly heartbeat?: string;
  /** What follows the last event. */
  readonly closing?: string;
  splitter(): Splitter;
  /** Whether a frame holds a whole event, and not only comments, punctuation or a part of one. */
  isEvent(frame: Buffer): boolean;
  decode(frame: Buffer): StreamEvent[];
  /** `index` is the number of events before it. */
  encode(event: StreamEvent, index: number): string | Buffer;
  /** The frame as it must be after `index` events, where that depends on its place. */
  punctuate?(frame: Buffer, index: number): Buffer;
  /** The text that a frame carries, to show or to edit. `undefined` if it is not text. */
  textOf(frame: Buffer): string | undefined;
  /** The frame with another such text in it, and all else as it was. */
  withText(frame: Buffer, text: string): Buffer;
  /** What is wrong with a frame, where the framing can tell. */
  damage?(frame: Buffer): string | undefined;
}

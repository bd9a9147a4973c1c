import { isAscii } from "node:buffer";

/** A wait in real time, whatever the speed. It shifts every later frame. */
export interface Pause {
  /** `Infinity` never ends. Zero only separates two writes. */
  readonly ms: number;
  /** Whether to send heartbeats meanwhile. Left out: as the provider does. */
  readonly heartbeats?: boolean | undefined;
}

/** Something the player does on reaching a frame, once all before it is written. */
export interface Marker {
  /** Called before the pause. */
  readonly reached?: () => void;
  readonly pause?: Pause;
}

/**
 * A timed piece of a response body: an SSE event or comment, a line, or any bytes.
 * It is a range of a buffer, so that neighbours go out in one write with no copy.
 */
export interface Frame {
  /** Milliseconds since the request, at speed 1. */
  readonly at: number;
  readonly source: Buffer;
  readonly start: number;
  readonly end: number;
  /** Whether the client has one more event once it has these bytes. */
  readonly isEvent: boolean;
  /** Output tokens that these bytes deliver, where the source counts them. */
  readonly tokens: number;
  readonly marker: Marker | undefined;
}

export const NO_BYTES = Buffer.alloc(0);

export function frameOf(
  at: number,
  content: Buffer | string,
  {
    isEvent = false,
    tokens = 0,
    marker,
  }: { isEvent?: boolean; tokens?: number; marker?: Marker | undefined } = {},
): Frame {
  const source = typeof content === "string" ? Buffer.from(content) : content;
  return { at, source, start: 0, end: source.length, isEvent, tokens, marker };
}

export function markerFrame(at: number, marker: Marker): Frame {
  return frameOf(at, NO_BYTES, { marker });
}

/** The same frame, with other bytes. */
export function withBytes({ at, isEvent, tokens, marker }: Frame, source: Buffer): Frame {
  return { at, source, start: 0, end: source.length, isEvent, tokens, marker };
}

export function bytesOf(frame: Frame): Buffer {
  return frame.source.subarray(frame.start, frame.end);
}

export function textOf(frame: Frame): string {
  return frame.source.toString("utf8", frame.start, frame.end);
}

export interface FrameDraft {
  readonly at: number;
  readonly content: Buffer | string;
  readonly isEvent: boolean;
  readonly tokens: number;
}

/** For a text of one byte a character, V8 answers this without reading it. */
const BEYOND_LATIN1 = /[\u0100-\uffff]/;

/** A text's bytes if it is all ASCII. It is copied as it is, which is several times as fast as encoding it. */
export function asciiBytes(text: string): Buffer | undefined {
  const bytes = BEYOND_LATIN1.test(text) ? undefined : Buffer.from(text, "latin1");
  return bytes && isAscii(bytes) ? bytes : undefined;
}

/** The contents in one buffer, and where each ends. */
export function joinContents(contents: readonly (Buffer | string)[]): { source: Buffer; ends: number[] } {
  let end = 0;
  if (!contents.every((content) => typeof content === "string")) {
    const pieces = contents.map((content) => (typeof content === "string" ? Buffer.from(content) : content));
    return { source: Buffer.concat(pieces), ends: pieces.map(({ length }) => (end += length)) };
  }
  // One call encodes it all, and for ASCII the lengths are known.
  const source = asciiBytes(contents.join(""));
  if (source) return { source, ends: contents.map(({ length }) => (end += length)) };
  // Two halves of a surrogate pair must not become one character.
  const texts = contents.map((text) => text.toWellFormed());
  return { source: Buffer.from(texts.join("")), ends: texts.map((text) => (end += Buffer.byteLength(text))) };
}

/** Lays frames end to end in one buffer. */
export function packFrames(drafts: readonly FrameDraft[]): Frame[] {
  const { source, ends } = joinContents(drafts.map(({ content }) => content));
  return drafts.map(({ at, isEvent, tokens }, index) => {
    const start = index > 0 ? (ends[index - 1] as number) : 0;
    return { at, source, start, end: ends[index] as number, isEvent, tokens, marker: undefined };
  });
}

/** The bytes of `frames[from..to)`, copied only if they are not neighbours already. */
export function joinFrames(frames: readonly Frame[], from = 0, to = frames.length): Buffer {
  const runs: Buffer[] = [];
  let source: Buffer = NO_BYTES;
  let start = 0;
  let end = 0;
  for (let index = from; index < to; index++) {
    const frame = frames[index] as Frame;
    if (frame.source !== source || frame.start !== end) {
      if (end > start) runs.push(source.subarray(start, end));
      ({ source, start } = frame);
    }
    end = frame.end;
  }
  const last = end - start === source.length ? source : source.subarray(start, end);
  return runs.length === 0 ? last : Buffer.concat([...runs, last]);
}

/** Frames that go out in one write. */
export interface FrameBatch {
  readonly bytes: Buffer;
  readonly frameCount: number;
  readonly events: number;
  readonly tokens: number;
}

export function batchOf(frames: readonly Frame[], from = 0, to = frames.length): FrameBatch {
  let events = 0;
  let tokens = 0;
  for (let index = from; index < to; index++) {
    const frame = frames[index] as Frame;
    if (frame.isEvent) events++;
    tokens += frame.tokens;
  }
  return { bytes: joinFrames(frames, from, to), frameCount: to - from, events, tokens };
}

import type { Substitution } from "../../cassettes/matching/substitution.js";
import type { Cause, StoredFrame, Take } from "../../cassettes/schema.js";
import { frameBytes, isTransportHeader, selectHeaders } from "../../cassettes/take.js";
import { type Batch, batchOf, bytesOf, type Frame, frameOf, joinFrames } from "../../core/frame.js";
import type { Framing } from "../../core/framing.js";
import type { Ending, Reply } from "../../core/reply.js";
import { framingOf } from "../../framing/index.js";
import { isPlainEvent } from "../../framing/sse.js";
import type { Operation } from "../../protocols/operation.js";
import type { Call } from "../call.js";
import { plainTokens } from "../token-counter.js";

/** A place where the recorded stream heard from its client. */
export interface Hold {
  /** How many frames come before it. */
  readonly position: number;
  readonly at: number;
  readonly cause: Cause;
}

/** What a frame costs in memory beside its bytes. */
const FRAME_BYTES = 100;
/** The deltas around a value show whether it is only a part of a longer word. */
const NEIGHBOURS = 16;
const CR = 0x0d;

/** The stored frames in one buffer, and where each ends. */
function joined({ frames }: Take): { source: Buffer; ends: number[] } {
  const texts = frames.map((frame) => frame[1]);
  let end = 0;
  if (!texts.every((text) => typeof text === "string")) {
    const pieces = frames.map(frameBytes);
    return { source: Buffer.concat(pieces), ends: pieces.map(({ length }) => (end += length)) };
  }
  const whole = texts.join("");
  // Half of a surrogate pair is another character alone than it is beside the other half.
  const isAscii = Buffer.byteLength(whole) === whole.length;
  const source = isAscii
    ? Buffer.from(whole, "latin1")
    : Buffer.from(texts.map((text) => text.toWellFormed()).join(""));
  return { source, ends: texts.map((text) => (end += isAscii ? text.length : Buffer.byteLength(text))) };
}

/** A stream is cut anew, since a line edited by hand may hold two events, or half of one. */
function layOut(take: Take, framing: Framing | undefined): { frames: Frame[]; holds: Hold[] } {
  const { source, ends } = joined(take);
  const isAsStored =
    framing?.name === "sse" &&
    !source.includes(CR) &&
    take.frames.every((frame) => typeof frame[1] === "string" && isPlainEvent(frame[1]));
  if (isAsStored) {
    const eventAt = (frame: StoredFrame, index: number): Frame => {
      const start = index > 0 ? (ends[index - 1] as number) : 0;
      return {
        at: frame[0],
        source,
        start,
        end: ends[index] as number,
        isEvent: true,
        tokens: 0,
        marker: undefined,
      };
    };
    return { frames: take.frames.map(eventAt), holds: [] };
  }
  const cuts = framing ? [...framing.splitter().frameEnds(source), source.length] : ends;
  const frames: Frame[] = [];
  const holds: Hold[] = [];
  let start = 0;
  let next = 0;
  take.frames.forEach(([at, content], index) => {
    if (typeof content === "object" && "waitFor" in content)
      holds.push({ position: frames.length, at, cause: content.waitFor });
    for (; (cuts[next] as number) <= (ends[index] as number); next++) {
      const end = cuts[next] as number;
      if (end === start) continue;
      const isEvent = framing?.isEvent(source.subarray(start, end)) ?? false;
      frames.push({ at, source, start, end, isEvent, tokens: 0, marker: undefined });
      start = end;
    }
  });
  return { frames, holds };
}

/** A take as bytes, which every response that plays it can share. */
export class PreparedTake {
  readonly whole: Batch | undefined;
  private tokens: readonly number[] | undefined;
  private counted: readonly Frame[] | undefined;

  private constructor(
    readonly reply: Reply,
    readonly ending: Ending,
    readonly holds: readonly Hold[],
    readonly baseUrl: string | undefined,
  ) {
    this.whole = ending === "finish" ? batchOf(reply.body.frames) : undefined;
  }

  static of(take: Take, operation: Operation, method: string): PreparedTake {
    const isKept = (name: string): boolean =>
      !isTransportHeader(name) || (method === "HEAD" && name === "content-length");
    const headers = selectHeaders(take.headers, isKept);
    const framing = framingOf({ status: take.status, headers }, operation.framing);
    // A cut take must never look like a success.
    const ending = take.ending === "cut" ? "close" : take.ending;
    const { frames, holds } = layOut(take, framing);
    const reply = { status: take.status, headers, headAt: take.headersAt, body: { frames, ending }, framing };
    return new PreparedTake(reply, ending, holds, take.baseUrl);
  }

  get size(): number {
    const { frames } = this.reply.body;
    return (frames.at(-1)?.end ?? 0) + frames.length * FRAME_BYTES;
  }

  /** With a client's own values in place of the recorded ones. */
  with(substitution: Substitution): PreparedTake {
    const { reply, ending } = this;
    const headers = substitution.inHeaders(reply.headers);
    const frames = this.framesWith(substitution);
    if (headers === reply.headers && frames === reply.body.frames) return this;
    return new PreparedTake(
      { ...reply, headers, body: { frames, ending } },
      ending,
      this.holds,
      this.baseUrl,
    );
  }

  private framesWith(substitution: Substitution): readonly Frame[] {
    const { framing, body } = this.reply;
    const bytes = this.whole?.bytes ?? joinFrames(body.frames);
    const [from, to] = substitution.reachIn(bytes, framing) ?? [];
    if (from === undefined || to === undefined) return body.frames;
    // A plain body's pieces can end anywhere.
    const frames = framing ? body.frames : [frameOf(body.frames.at(-1)?.at ?? 0, bytes)];
    const first = Math.max(0, frames.findIndex(({ end }) => end > from) - NEIGHBOURS);
    const last = frames.findLastIndex(({ start }) => start < to) + NEIGHBOURS;
    const before = frames.slice(first, last + 1).map(bytesOf);
    const after = substitution.inFrames(before, framing);
    if (after.every((edited, index) => edited === before[index])) return body.frames;
    return frames.map((frame, index) => {
      const edited = after[index - first];
      return edited && edited !== before[index - first]
        ? { ...frame, source: edited, start: 0, end: edited.length }
        : frame;
    });
  }

  tokensByFrame(call: Call): readonly number[] {
    const { frames } = this.reply.body;
    if (this.tokens) return this.tokens;
    if (this.reply.framing) {
      const follower = call.follow(this.reply.framing);
      this.tokens = frames.map((frame) => follower.push(bytesOf(frame)));
    } else {
      const total = plainTokens(call, joinFrames(frames).toString());
      this.tokens = frames.map((_frame, index) => (index === frames.length - 1 ? total : 0));
    }
    return this.tokens;
  }

  countedFrames(call: Call): readonly Frame[] {
    const tokens = this.tokensByFrame(call);
    this.counted ??= this.reply.body.frames.map((frame, index) => ({ ...frame, tokens: tokens[index] ?? 0 }));
    return this.counted;
  }
}

import type { Cause, Take } from "../../cassettes/schema.js";
import { frameBytes, isTransportHeader, selectHeaders } from "../../cassettes/take.js";
import {
  type Batch,
  batchOf,
  bytesOf,
  type Frame,
  frameOf,
  joinContents,
  joinFrames,
  packFrames,
  withBytes,
} from "../../core/frame.js";
import type { Framing } from "../../core/framing.js";
import type { Ending, Reply } from "../../core/reply.js";
import { framingOf } from "../../framing/index.js";
import { isPlainEvent } from "../../framing/sse.js";
import type { Substitution } from "../../matching/substitution.js";
import type { Operation } from "../../protocols/operation.js";
import type { Call } from "../call.js";
import { plainTokens, streamTokens } from "../token-counter.js";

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
const NEIGHBOURS = { before: 2, after: 16 };

/** A stream is cut anew, since a line edited by hand may hold two events, or half of one. */
function layOut(take: Take, framing: Framing | undefined): { frames: Frame[]; holds: Hold[] } {
  const contents = take.frames.map((frame) => (typeof frame[1] === "string" ? frame[1] : frameBytes(frame)));
  if (framing?.name === "sse" && contents.every(isPlainEvent)) {
    const drafts = take.frames.map((frame) => ({
      at: frame[0],
      content: frame[1] as string,
      isEvent: true,
      tokens: 0,
    }));
    return { frames: packFrames(drafts), holds: [] };
  }
  const { source, ends } = joinContents(contents);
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

type TokenCounter = (call: Call) => readonly number[];

/** Counts when it is first asked. The log keeps it, so it holds the bytes alone, and cuts them into frames again. */
function tokenCounter(bytes: Buffer, frameCount: number, framing: Framing | undefined): TokenCounter {
  let tokens: number[] | undefined;
  return (call) => {
    tokens ??= framing
      ? streamTokens(call, bytes, framing)
      : Array<number>(frameCount).fill(0).fill(plainTokens(call, bytes.toString()), -1);
    return tokens;
  };
}

/** A take as bytes, which every response that plays it can share. */
export class PreparedTake {
  plays = 0;
  readonly whole: Batch | undefined;
  readonly tokensByFrame: TokenCounter;
  private counted: readonly Frame[] | undefined;

  private constructor(
    readonly reply: Reply,
    readonly ending: Ending,
    readonly holds: readonly Hold[],
    readonly baseUrl: string | undefined,
    readonly saidWith?: Take["saidWith"],
  ) {
    this.whole = ending === "finish" ? batchOf(reply.body.frames) : undefined;
    const { frames } = reply.body;
    this.tokensByFrame = tokenCounter(this.whole?.bytes ?? joinFrames(frames), frames.length, reply.framing);
  }

  static of(take: Take, operation: Operation, method: string): PreparedTake {
    const isKept = (name: string): boolean =>
      !isTransportHeader(name) || (method === "HEAD" && name === "content-length");
    const headers = selectHeaders(take.headers, isKept);
    const framing = framingOf({ status: take.status, headers }, operation.framing);
    // A cut take must never look like a success.
    const ending: Ending = take.ending === "cut" ? "close" : take.ending === "open" ? "hang" : take.ending;
    const { frames, holds } = layOut(take, framing);
    const reply = { status: take.status, headers, headAt: take.headersAt, body: { frames, ending }, framing };
    return new PreparedTake(reply, ending, holds, take.baseUrl, take.saidWith);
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
    const last = frames.findLastIndex(({ start }) => start < to) + NEIGHBOURS.after;
    const editFrom = (first: number): { first: number; before: Buffer[]; after: Buffer[] } => {
      const before = frames.slice(first, last + 1).map(bytesOf);
      const { frames: after, needsEarlier } = substitution.inLaterFrames(before, framing);
      return needsEarlier && first > 0
        ? editFrom(Math.max(0, first - before.length * 2))
        : { first, before, after };
    };
    const { first, before, after } = editFrom(
      Math.max(0, frames.findIndex(({ end }) => end > from) - NEIGHBOURS.before),
    );
    if (after.every((edited, index) => edited === before[index])) return body.frames;
    const edited = [...frames];
    after.forEach((bytes, index) => {
      if (bytes !== before[index]) edited[first + index] = withBytes(frames[first + index] as Frame, bytes);
    });
    return edited;
  }

  countedFrames(call: Call): readonly Frame[] {
    const tokens = this.tokensByFrame(call);
    this.counted ??= this.reply.body.frames.map((frame, index) => ({ ...frame, tokens: tokens[index] ?? 0 }));
    return this.counted;
  }
}

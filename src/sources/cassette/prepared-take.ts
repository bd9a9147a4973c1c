import type { Cause, Take } from "../../cassettes/schema.js";
import { frameBytes, isTransportHeader, selectHeaders } from "../../cassettes/take.js";
import { type Batch, batchOf, bytesOf, type Frame, joinFrames, packFrames } from "../../core/frame.js";
import type { Framing } from "../../core/framing.js";
import type { Ending, Reply } from "../../core/reply.js";
import { framingOf } from "../../framing/index.js";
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

/** A take as bytes, made once and shared by every response that plays it. */
export class PreparedTake {
  readonly reply: Reply;
  readonly ending: Ending;
  readonly whole: Batch | undefined;
  readonly holds: Hold[] = [];
  private tokens: readonly number[] | undefined;
  private counted: readonly Frame[] | undefined;

  constructor(take: Take, operation: Operation) {
    const headers = selectHeaders(take.headers, (name) => !isTransportHeader(name));
    const framing = framingOf({ status: take.status, headers }, operation.framing);
    // A cut take must never look like a success.
    this.ending = take.ending === "cut" ? "close" : take.ending;
    const body = { frames: this.layOut(take, framing), ending: this.ending };
    this.whole = this.ending === "finish" ? batchOf(body.frames) : undefined;
    this.reply = { status: take.status, headers, headAt: take.headersAt, body, framing };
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

  /** A stream is cut anew, since a line edited by hand may hold two events, or half of one. */
  private layOut(take: Take, framing: Framing | undefined): Frame[] {
    const stored = packFrames(
      take.frames.map((frame) => {
        const [at, content] = frame;
        return {
          at,
          content: typeof content === "string" ? content : frameBytes(frame),
          isEvent: false,
          tokens: 0,
        };
      }),
    );
    const splitter = framing?.splitter();
    const frames: Frame[] = [];
    const cutAt = (end: number, { at, source }: Frame): void => {
      const start = frames.at(-1)?.end ?? 0;
      const isEvent = framing?.isEvent(source.subarray(start, end)) ?? false;
      if (end > start) frames.push({ at, source, start, end, isEvent, tokens: 0, marker: undefined });
    };
    stored.forEach((frame, index) => {
      const content = take.frames[index]?.[1];
      if (typeof content === "object" && "waitFor" in content) {
        this.holds.push({ position: frames.length, at: frame.at, cause: content.waitFor });
      }
      for (const offset of splitter?.frameEnds(bytesOf(frame)) ?? []) cutAt(frame.start + offset, frame);
      if (!splitter || index === stored.length - 1) cutAt(frame.end, frame);
    });
    return frames;
  }
}

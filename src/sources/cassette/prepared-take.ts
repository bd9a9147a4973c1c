import type { Cause, Take } from "../../cassettes/schema.js";
import { frameBytes, isTransportHeader, selectHeaders } from "../../cassettes/take.js";
import {
  type Batch,
  batchOf,
  type Frame,
  type FrameDraft,
  joinFrames,
  packFrames,
  textOf,
} from "../../core/frame.js";
import type { Ending, Reply } from "../../core/reply.js";
import { isEventFrame, isEventStream } from "../../sse/events.js";
import { SseSplitter } from "../../sse/splitter.js";
import type { Call } from "../call.js";
import { plainTokens, streamTokenCounter } from "../token-counter.js";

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

  constructor(take: Take) {
    const headers = selectHeaders(take.headers, (name) => !isTransportHeader(name));
    const isStream = isEventStream(headers["content-type"]);
    // A cut take must never look like a success.
    this.ending = take.ending === "cut" ? "close" : take.ending;
    const body = { frames: packFrames(this.draft(take, isStream)), ending: this.ending };
    this.whole = this.ending === "finish" ? batchOf(body.frames) : undefined;
    this.reply = { status: take.status, headers, headAt: take.headersAt, body, isStream };
  }

  tokensByFrame(call: Call): readonly number[] {
    const { frames } = this.reply.body;
    if (this.tokens) return this.tokens;
    if (this.reply.isStream) {
      this.tokens = frames.map(textOf).map(streamTokenCounter(call));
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
  private draft({ frames }: Take, isStream: boolean): FrameDraft[] {
    const splitter = isStream ? new SseSplitter() : undefined;
    const drafts: FrameDraft[] = [];
    const add = (at: number, pieces: Buffer[]): void => {
      for (const content of pieces) {
        drafts.push({ at, content, isEvent: isStream && isEventFrame(content.toString()), tokens: 0 });
      }
    };
    for (const frame of frames) {
      const [at, content] = frame;
      if (typeof content !== "string" && "waitFor" in content) {
        this.holds.push({ position: drafts.length, at, cause: content.waitFor });
      } else {
        add(at, splitter?.push(frameBytes(frame)) ?? [frameBytes(frame)]);
      }
    }
    add(frames.at(-1)?.[0] ?? 0, splitter?.flush() ?? []);
    return drafts;
  }
}

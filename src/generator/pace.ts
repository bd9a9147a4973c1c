import * as z from "zod";
import { LONGEST_WAIT_MS } from "../core/clock.js";
import { type Frame, type FrameDraft, packFrames } from "../core/frame.js";
import type { Framing } from "../core/framing.js";
import type { FrameChain } from "../core/reply.js";
import type { EncodedEvent } from "../protocols/codec.js";
import { lazy } from "../support/lazy.js";
import type { Random } from "../support/random.js";

const BATCH_CHARS = 64 * 1024;
const FILE_PIECE_BYTES = 16 * 1024;
const DEFAULTS = { firstTokenMs: 300, tokensPerSecond: 60, jitter: 0.2 } as const;

export const paceSchema = lazy(() =>
  z.strictObject({
    firstTokenMs: z
      .number()
      .min(0)
      .max(LONGEST_WAIT_MS)
      .optional()
      .describe("The wait before the first token. Default: 300."),
    promptTokensPerSecond: z
      .number()
      .min(0.001)
      .optional()
      .describe(
        "How fast the prompt is read. A longer one then makes the first token later. Default: it takes no time.",
      ),
    tokensPerSecond: z
      .number()
      .min(0.001)
      .optional()
      .describe("How fast the answer is written. Default: 60."),
    jitter: z
      .number()
      .min(0)
      .max(1)
      .optional()
      .describe("How far each wait may stray, as a share. Default: 0.2."),
  }),
);

export type Pace = z.infer<ReturnType<typeof paceSchema>>;

/** The pace of the answer to a prompt of this many tokens. */
export function paceAfter(inputTokens: number, pace: Pace): Pace {
  if (pace.promptTokensPerSecond === undefined) return pace;
  const waitMs =
    (pace.firstTokenMs ?? DEFAULTS.firstTokenMs) + (inputTokens * 1000) / pace.promptTokensPerSecond;
  return { ...pace, firstTokenMs: Math.min(waitMs, LONGEST_WAIT_MS) };
}

/** Returns a function that gives the wait before each delta in turn, from the tokens that it holds. */
export function pacer(pace: Pace, random: Random): (tokens: number) => number {
  const msPerToken = 1000 / (pace.tokensPerSecond ?? DEFAULTS.tokensPerSecond);
  const jitter = pace.jitter ?? DEFAULTS.jitter;
  let isFirst = true;
  return (tokens) => {
    const wait = isFirst ? (pace.firstTokenMs ?? DEFAULTS.firstTokenMs) : tokens * msPerToken;
    isFirst = false;
    return wait * (1 + jitter * (2 * random.next() - 1));
  };
}

/** Times a stream. An event with no tokens goes with the one before it, so the opening ones go at once. */
export function pacedStream(
  events: Iterable<EncodedEvent>,
  framing: Framing,
  pace: Pace,
  random: Random,
): FrameChain {
  const iterator = events[Symbol.iterator]();
  const waitFor = pacer(pace, random);
  let upcoming = iterator.next();
  let at = 0;
  let index = 0;
  const next = (): FrameChain => {
    const drafts: FrameDraft[] = [];
    for (let size = 0; !upcoming.done && size < BATCH_CHARS; upcoming = iterator.next()) {
      const { tokens, work = tokens } = upcoming.value;
      const content = framing.encode(upcoming.value, index++);
      if (work > 0) at += waitFor(work);
      drafts.push({ at, content, isEvent: true, tokens });
      size += content.length;
    }
    if (upcoming.done && framing.closing)
      drafts.push({ at, content: framing.closing, isEvent: false, tokens: 0 });
    const frames = packFrames(drafts);
    return upcoming.done ? { frames, ending: "finish" } : { frames, next };
  };
  return next();
}

/** Milliseconds until a plain answer is ready. */
export function plainDuration(outputTokens: number, pace: Pace): number {
  const streaming = (outputTokens * 1000) / (pace.tokensPerSecond ?? DEFAULTS.tokensPerSecond);
  return (pace.firstTokenMs ?? DEFAULTS.firstTokenMs) + streaming;
}

/** A file that is sent as it is made, so that a client can play its start before it has the end. */
export function pacedFile(bytes: Buffer, outputTokens: number, pace: Pace): Frame[] {
  const count = Math.max(Math.ceil(bytes.length / FILE_PIECE_BYTES), 1);
  const tokensBefore = (index: number): number => Math.floor((outputTokens * index) / count);
  return Array.from({ length: count }, (_, index) => ({
    at: plainDuration(tokensBefore(index), pace),
    source: bytes,
    start: index * FILE_PIECE_BYTES,
    end: Math.min((index + 1) * FILE_PIECE_BYTES, bytes.length),
    isEvent: false,
    tokens: tokensBefore(index + 1) - tokensBefore(index),
    marker: undefined,
  }));
}

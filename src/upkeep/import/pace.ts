import { readTake } from "../../cassettes/overview.js";
import type { StoredFrame, Take } from "../../cassettes/schema.js";
import { type RecordedStream, streamOf } from "../../cassettes/stream.js";
import { roundedMs } from "../../core/clock.js";
import type { Operation } from "../../protocols/operation.js";
import type { ForeignExchange } from "./exchange.js";

/** Milliseconds until a model has made this many tokens. */
export type TimeToMake = (tokens: number) => number;

/** Where only the whole time is known, at most this share of it goes before the headers. */
const HEADERS_SHARE = 0.3;
const TOKENS_IN_UNKNOWN_EVENT = 2;

/** The tokens that a client has once it has each frame. */
function runningTokens({ frames, follower }: RecordedStream): number[] {
  let sum = 0;
  return frames.map(({ tokens, isEvent }) => {
    sum += follower.reader || !isEvent ? tokens : TOKENS_IN_UNKNOWN_EVENT;
    return sum;
  });
}

/** Gives times to a take that has none, within those that its recorder measured. */
export function paced(
  operation: Operation,
  take: Take,
  times: ForeignExchange["times"],
  timeToMake: TimeToMake,
): Take {
  const timed = (headersAt: number, at: (index: number) => number, isEstimated: boolean): Take => ({
    ...take,
    timing: isEstimated ? "estimated" : undefined,
    headersAt: roundedMs(headersAt),
    frames: take.frames.map(([, content], index): StoredFrame => [roundedMs(at(index)), content]),
  });
  const stream = streamOf(operation, take);
  if (!stream) {
    const total = times?.total ?? timeToMake(readTake(operation, take).timings.tokens);
    return timed(times?.headersAt ?? total, () => total, !times);
  }
  const tokens = runningTokens(stream);
  const all = tokens.at(-1) ?? 0;
  const total = times?.total ?? timeToMake(all);
  const headersAt = times?.headersAt ?? Math.min(timeToMake(0), times ? total * HEADERS_SHARE : total);
  const shareAt = (index: number): number => (all ? (tokens[index] ?? 0) / all : (index + 1) / tokens.length);
  return timed(headersAt, (index) => headersAt + (total - headersAt) * shareAt(index), true);
}

import type { Choice, Finish, Part } from "../core/answer.js";
import { estimateTokens } from "../core/tokens.js";
import { clip } from "./pieces.js";

export function countTokens(pieces: readonly string[]): number {
  let tokens = 0;
  for (const piece of pieces) tokens += estimateTokens(piece);
  return tokens;
}

/** The pieces that fit in `room` tokens, the last one shortened if need be. */
function withinTokens(pieces: readonly string[], room: number): string[] {
  const kept: string[] = [];
  let left = room;
  for (const piece of pieces) {
    const tokens = estimateTokens(piece);
    if (tokens > left) {
      const start = clip(piece, (text) => estimateTokens(text) <= left);
      if (start) kept.push(start);
      break;
    }
    kept.push(piece);
    left -= tokens;
  }
  return kept;
}

function withinChars(pieces: readonly string[], room: number): string[] {
  const kept: string[] = [];
  let left = room;
  for (const piece of pieces) {
    if (left <= 0) break;
    kept.push(piece.slice(0, left));
    left -= piece.length;
  }
  return kept;
}

/** The sequence that a model would have completed first. */
function firstStop(text: string, stops: readonly string[]): { sequence: string; start: number } | undefined {
  let first: { sequence: string; start: number } | undefined;
  for (const sequence of stops) {
    const start = sequence === "" ? -1 : text.indexOf(sequence);
    if (start < 0) continue;
    if (!first || start + sequence.length < first.start + first.sequence.length) first = { sequence, start };
  }
  return first;
}

/** Ends a choice where a model would: at the output limit, or at a stop sequence in its text. */
export function cutOff(
  parts: readonly Part[],
  finish: Finish,
  limit: number,
  stops: readonly string[],
): Choice {
  const kept: Part[] = [];
  let room = limit;
  for (const part of parts) {
    const tokens = room === Number.POSITIVE_INFINITY ? 0 : countTokens(part.pieces);
    const pieces = tokens > room ? withinTokens(part.pieces, room) : part.pieces;
    const stop = part.type === "text" && stops.length > 0 ? firstStop(pieces.join(""), stops) : undefined;
    if (stop) {
      kept.push({ ...part, pieces: withinChars(pieces, stop.start) });
      return { parts: kept, finish: "stop", stopSequence: stop.sequence };
    }
    if (tokens > room) {
      // A hosted call that is cut short never runs.
      if (pieces.length > 0 && part.type !== "hosted" && part.type !== "image")
        kept.push({ ...part, pieces });
      return { parts: kept, finish: "length" };
    }
    kept.push(part);
    room -= tokens;
  }
  return { parts: kept, finish };
}

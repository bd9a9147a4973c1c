import { isObject, tryParse } from "../core/json.js";
import { estimateTokens } from "../core/tokens.js";
import { parseEvents } from "../framing/sse.js";
import type { Call } from "./call.js";

/** Counts the output tokens in each frame of a stream that we did not make. */
export function streamTokenCounter({ codec, codecContext }: Call): (frame: string) => number {
  const reader = codec?.reader(codecContext);
  if (!reader) return () => 0;
  return (frame) => parseEvents(frame).reduce((tokens, event) => tokens + reader.push(event), 0);
}

export function plainTokens({ codec }: Call, body: string): number {
  const parsed = codec && tryParse(body);
  if (!codec || !isObject(parsed)) return 0;
  const { usage, choices } = codec.decodePlain(parsed);
  const pieces = choices.flatMap(({ parts }) => parts.flatMap((part) => part.pieces));
  return usage?.output ?? estimateTokens(pieces.join(""));
}

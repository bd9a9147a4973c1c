import type { Framing } from "../core/framing.js";
import { estimateTokens } from "../core/tokens.js";
import { splitBody } from "../framing/index.js";
import { isObject, tryParse } from "../support/json.js";
import type { Call } from "./call.js";

/** The output tokens in each frame of a stream that we did not make. */
export function streamTokens(call: Call, body: Buffer, framing: Framing): number[] {
  const follower = call.follow(framing);
  return splitBody(body, framing).map((frame) => follower.push(frame));
}

/** The output tokens in a plain body that we did not make. */
export function plainTokens({ operation: { codec } }: Pick<Call, "operation">, body: string): number {
  const parsed = codec && tryParse(body);
  if (!codec || !isObject(parsed)) return 0;
  const { usage, choices } = codec.decodePlain(parsed);
  const pieces = choices.flatMap(({ parts }) => parts.flatMap((part) => part.pieces));
  return usage?.output ?? estimateTokens(pieces.join(""));
}

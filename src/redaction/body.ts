import type { Framing } from "../core/framing.js";
import { editEach } from "./each-frame.js";
import { redactFrames } from "./frames.js";
import { redactNumbers } from "./numbers.js";
import { redactPairs } from "./pairs.js";
import type { Redactor } from "./redactor.js";

/** Redacts a response, or one side of a WebSocket. A frame with no secret is the same object as before. */
export function redactBody(
  frames: readonly Buffer[],
  redactor: Redactor,
  isError: boolean,
  framing?: Framing,
): Buffer[] {
  const inTexts = redactFrames(frames, redactor, isError, framing);
  return editEach(inTexts, framing, (text) => redactNumbers(redactPairs(text, redactor), redactor));
}

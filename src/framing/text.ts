import { isUtf8 } from "node:buffer";
import type { Framing } from "../core/framing.js";

/** For the framings whose frames are text from end to end. */
export const AS_TEXT: Pick<Framing, "textOf" | "withText"> = {
  textOf: (frame) => (isUtf8(frame) ? frame.toString() : undefined),
  withText: (_frame, text) => Buffer.from(text),
};

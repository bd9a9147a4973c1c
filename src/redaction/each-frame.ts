import type { Framing } from "../core/framing.js";
import { AS_TEXT } from "../framing/text.js";

/** Edits the text of each frame by itself. A frame that is not changed is the same object as before. */
export function editEach(
  frames: readonly Buffer[],
  framing: Framing | undefined,
  edit: (text: string) => string,
): Buffer[] {
  const { textOf, withText } = framing ?? AS_TEXT;
  return frames.map((frame) => {
    const text = textOf(frame);
    const edited = text && edit(text);
    return edited && edited !== text ? withText(frame, edited) : frame;
  });
}

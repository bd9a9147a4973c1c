// A placeholder cannot stand where a response has a JSON number, so there a secret becomes its stand-in.
import type { Framing } from "../core/framing.js";
import { placeholdersIn, standInFor } from "../core/placeholder.js";
import { AS_TEXT } from "../framing/text.js";
import type { Strings } from "./request.js";

/** A number long enough to be a secret, after its field's name if it has one. */
const NUMBER = /(?:"([^"\\]{1,80})"\s*:|[,:[])\s*(-?\d{4,}(?:\.\d+)?(?:[eE][+-]?\d+)?)(?=\s*[,}\]])/g;

/** A frame that is not changed is the same object as before. */
function replaceNumbers(
  frames: readonly Buffer[],
  framing: Framing | undefined,
  replace: (digits: string, field: string) => string | undefined,
): Buffer[] {
  const { textOf, withText } = framing ?? AS_TEXT;
  return frames.map((frame) => {
    const text = textOf(frame);
    const edited = text?.replace(
      NUMBER,
      (found, field = "", digits: string) =>
        found.slice(0, -digits.length) + (replace(digits, field) ?? digits),
    );
    return edited === undefined || edited === text ? frame : withText(frame, edited);
  });
}

function standInOf(text: string | undefined): string | undefined {
  const [placeholder] = placeholdersIn(text ?? "");
  return placeholder?.isNumber ? standInFor(placeholder) : undefined;
}

/** For frames whose texts have been redacted already. */
export function redactNumbers(
  frames: readonly Buffer[],
  redactor: Pick<Strings, "number">,
  framing?: Framing,
): Buffer[] {
  return replaceNumbers(frames, framing, (digits, field) => standInOf(redactor.number(digits, field)));
}

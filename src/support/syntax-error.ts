import { parse as parseLossless } from "lossless-json";
import { messageOf } from "./errors.js";

/** The engine's message can quote the text, which may hold part of a secret. */
export function describeSyntaxError(error: unknown, text: string): string {
  const message = messageOf(error).replace(/, (?:\.\.\.)?".*$/s, "");
  const offset =
    error instanceof SyntaxError ? (POSITION.exec(message)?.[1] ?? faultOffset(text)) : undefined;
  if (offset === undefined) return message;
  return `${message.replace(POSITION, "")} on line ${text.slice(0, Number(offset)).split("\n").length}`;
}

const POSITION = /(?: in JSON)? at position (\d+).*$/;
/** The second parser is slow. */
const LONGEST_SEARCHED = 1024 * 1024;

/** For the faults to which the engine gives no position. */
function faultOffset(text: string): string | undefined {
  try {
    if (text.length <= LONGEST_SEARCHED) parseLossless(text, null, { onDuplicateKey: () => undefined });
    return undefined;
  } catch (error) {
    return POSITION.exec(messageOf(error))?.[1];
  }
}

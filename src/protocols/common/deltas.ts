// What the formats' streams have in common, for the code that edits a text across deltas with no codec.
import { asString, parseObject } from "./lenient.js";

/** These repeat, or are filler: joined across frames they mean nothing. */
export const NEVER_JOINED =
  /^(?:p|id|\w+(?:_id|Id)|object|model(?:Version)?|type|role|obfuscation|system_fingerprint|service_?[tT]ier|event|created_at|modality)$/;
/** Only the first fragment of a Chat tool call has the type `function`. */
const EVENT_TYPE = /"type":\s?"(?!function")([^"]{0,100})/;
const INDEX = /ndex":\s?\d+/g;
/** Their values are a format's own words, or name a tool. */
export const KEYWORD_FIELD =
  /(?:type|role|object|model|event|reason|status|name|format|required|choice|effort)$/i;
/** These hold what a provider has signed or encrypted, or a file. */
export const SIGNED_FIELD = /^(?:signature|thought_?signature|encrypted_\w+|redacted_?content|data)$/i;

/** The kind of event, choice and block that a frame adds to. */
export function placeOf(frame: string): string {
  const indexes = frame.match(INDEX)?.map((found) => found.slice(6).trim()) ?? [];
  // Gemini may leave out an index of 0.
  while (indexes.at(-1) === "0") indexes.pop();
  return `${EVENT_TYPE.exec(frame)?.[1]} ${indexes}`;
}

/** Streams of no known format mostly carry their text in a field of this name. */
export function deltaIn(event: string): string | undefined {
  return asString(parseObject(event)?.delta);
}

import type { StreamEvent } from "../../core/framing.js";
import { BYTES_PER_TOKEN, estimateTokens } from "../../core/tokens.js";
import type { JsonObject } from "../../support/json.js";
import { stringifyExact } from "../../support/json-text.js";
import type { EncodedEvent } from "../codec.js";

/** An event that delivers no output. */
export function bareEvent({ event, data }: StreamEvent): EncodedEvent {
  return { event, data, tokens: 0 };
}

/** An event that is named after its `type`, as in Responses and Messages. */
export function namedEvent(data: JsonObject & { type: string }): StreamEvent {
  return { event: data.type, data: stringifyExact(data) };
}

/** Whether an event says where in its stream it belongs. */
export function isNumbered({ data }: StreamEvent): boolean {
  return data.includes('"sequence_number":');
}

/** `lead` goes before the data, where more than the piece differs from one delta to the next. */
export type DeltaWriter = (piece: string, lead?: string) => EncodedEvent;

/** JSON writes these as they are, one byte each. */
const PLAIN_TEXT = /^[ !#-[\]-~]*$/;

/** Writes the deltas of one part, between the two halves of the data that they share. */
export function deltaWriter(before: string, after: string, event?: string): DeltaWriter {
  // Unlike `+`, `join` makes one run of characters, which is quicker to copy into each delta.
  const open = [before, '"'].join("");
  const close = ['"', after].join("");
  return (piece, lead = "") => {
    const isPlain = PLAIN_TEXT.test(piece);
    return {
      event,
      data: lead + open + (isPlain ? piece : JSON.stringify(piece).slice(1, -1)) + close,
      isOneLine: true,
      tokens: isPlain ? Math.ceil(piece.length / BYTES_PER_TOKEN) : estimateTokens(piece),
    };
  };
}

/** Stands in a value for what differs from one event to the next. */
export const SLOT = "\0slot\0";

/** A value's JSON, cut at each `SLOT`. Joining texts for each delta costs far less than writing all of it again. */
export function aroundSlots(value: JsonObject): string[] {
  return JSON.stringify(value).split(JSON.stringify(SLOT));
}

/** An object's fields as JSON, with no braces. */
export function fieldsJson(fields: JsonObject): string {
  return JSON.stringify(fields).slice(1, -1);
}

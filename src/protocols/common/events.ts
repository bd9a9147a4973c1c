import type { JsonObject } from "../../core/json.js";
import { estimateTokens } from "../../core/tokens.js";
import type { EncodedEvent } from "../codec.js";

/** An event that delivers no output. */
export function bareEvent(text: string): EncodedEvent {
  return { text, tokens: 0 };
}

/** The frame of an event that is named after its `type`, as in Responses and Messages. */
export function namedFrame(data: JsonObject & { type: string }): string {
  return `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;
}

/** A delta, between the two halves of a frame that all deltas of its part share. */
export function deltaEvent(before: string, piece: string, after: string): EncodedEvent {
  return { text: before + JSON.stringify(piece) + after, tokens: estimateTokens(piece) };
}

/** An object's fields as JSON, with no braces. */
export function fieldsJson(fields: JsonObject): string {
  return JSON.stringify(fields).slice(1, -1);
}

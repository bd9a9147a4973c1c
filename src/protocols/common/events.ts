import type { StreamEvent } from "../../core/framing.js";
import type { JsonObject } from "../../core/json.js";
import { stringifyExact } from "../../core/json-text.js";
import { estimateTokens } from "../../core/tokens.js";
import type { EncodedEvent } from "../codec.js";

/** An event that delivers no output. */
export function bareEvent({ event, data }: StreamEvent): EncodedEvent {
  return { event, data, tokens: 0 };
}

/** An event that is named after its `type`, as in Responses and Messages. */
export function namedEvent(data: JsonObject & { type: string }): StreamEvent {
  return { event: data.type, data: stringifyExact(data) };
}

/** A delta, between the two halves of the data that all deltas of its part share. */
export function deltaEvent(before: string, piece: string, after: string, event?: string): EncodedEvent {
  return {
    event,
    data: before + JSON.stringify(piece) + after,
    isOneLine: true,
    tokens: estimateTokens(piece),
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

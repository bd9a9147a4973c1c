import type { JsonObject } from "../../../core/json.js";
import type { EncodedEvent } from "../../codec.js";
import { deltaEvent, fieldsJson } from "../../common/events.js";
import { wholeText } from "../../common/pieces.js";
import { inProgress } from "./body.js";
import { CALL_KINDS, type PartKind } from "./parts.js";

/** The JSON fields by which an event names its item, and its part. Made once, for all events of either. */
export type Place = string;

export function itemPlace(item: JsonObject, index: number): Place {
  return `"item_id":${JSON.stringify(item.id ?? null)},"output_index":${index}`;
}

export function partPlace(item: Place, kind: PartKind, position: number): Place {
  return `${item},"${kind.list}_index":${position}`;
}

/** Writes Responses events, numbering them. */
export class EventWriter {
  constructor(private sequence = 0) {}

  frame(type: string, fields: JsonObject): string {
    return this.rawFrame(type, fieldsJson(fields));
  }

  frameAt(type: string, place: Place, fields: JsonObject): string {
    return this.rawFrame(type, `${place},${fieldsJson(fields)}`);
  }

  opening(body: JsonObject): string[] {
    const fields = fieldsJson({ response: inProgress(body) });
    return [this.rawFrame("response.created", fields), this.rawFrame("response.in_progress", fields)];
  }

  /** The maker of one text's deltas. */
  deltas(textEvent: string, place: Place): (piece: string) => EncodedEvent {
    const head = `event: ${textEvent}.delta\ndata: {"type":"${textEvent}.delta","sequence_number":`;
    const middle = `,${place},"delta":`;
    const tail = textEvent === "response.output_text" ? ',"logprobs":[]}\n\n' : "}\n\n";
    return (piece) => deltaEvent(head + this.sequence++ + middle, piece, tail);
  }

  textDone(kind: PartKind, place: Place, part: JsonObject): string {
    const logprobs = kind.answerType === "text" ? `,"logprobs":${JSON.stringify(part.logprobs ?? [])}` : "";
    const text = JSON.stringify(wholeText(part[kind.field]));
    return this.rawFrame(`${kind.textEvent}.done`, `${place},"${kind.field}":${text}${logprobs}`);
  }

  partDone(kind: PartKind, place: Place, part: JsonObject): string {
    return this.frameAt(`${kind.partEvent}.done`, place, { part });
  }

  /** The event that ends a call's text: none for an item that is no call. */
  callDone(place: Place, item: JsonObject): string[] {
    const kind = CALL_KINDS.get(item.type);
    return kind
      ? [this.frameAt(`${kind.textEvent}.done`, place, { [kind.field]: wholeText(item[kind.field]) })]
      : [];
  }

  itemDone(index: unknown, item: JsonObject): string {
    return this.frame("response.output_item.done", { output_index: index, item });
  }

  terminal(response: JsonObject): string {
    const { status } = response;
    const ending = status === "incomplete" || status === "failed" ? status : "completed";
    return this.frame(`response.${ending}`, { response });
  }

  private rawFrame(type: string, fields: string): string {
    return `event: ${type}\ndata: {"type":"${type}","sequence_number":${this.sequence++},${fields}}\n\n`;
  }
}

import type { StreamEvent } from "../../../core/framing.js";
import type { JsonObject } from "../../../support/json.js";
import type { EncodedEvent } from "../../codec.js";
import { deltaWriter, fieldsJson } from "../../common/events.js";
import { wholeText } from "../../common/pieces.js";
import { inProgress } from "./body.js";
import { CALL_KINDS, type PartKind } from "./parts.js";

/** The JSON fields by which an event names its item, and its part. Made once, for all events of either. */
export type ItemFields = string;

export function itemPlace(item: JsonObject, index: number): ItemFields {
  return `"item_id":${JSON.stringify(item.id ?? null)},"output_index":${index}`;
}

export function partPlace(item: ItemFields, kind: PartKind, position: number): ItemFields {
  return `${item},"${kind.list}_index":${position}`;
}

/** Writes Responses events, numbering them. */
export class EventWriter {
  constructor(
    private sequence = 0,
    private readonly padding = "",
  ) {}

  event(type: string, fields: JsonObject): StreamEvent {
    return this.rawEvent(type, fieldsJson(fields));
  }

  eventAt(type: string, place: ItemFields, fields: JsonObject): StreamEvent {
    return this.rawEvent(type, `${place},${fieldsJson(fields)}`);
  }

  opening(body: JsonObject): StreamEvent[] {
    const running = fieldsJson({ response: inProgress(body) });
    if (body.background !== true)
      return [this.rawEvent("response.created", running), this.rawEvent("response.in_progress", running)];
    const queued = fieldsJson({ response: { ...inProgress(body), status: "queued" } });
    return [
      this.rawEvent("response.created", queued),
      this.rawEvent("response.queued", queued),
      this.rawEvent("response.in_progress", running),
    ];
  }

  /** The maker of one text's deltas. `logprobs` has an entry for each, or none. */
  deltas(
    textEvent: string,
    place: ItemFields,
    logprobs: readonly unknown[] = [],
  ): (piece: string) => EncodedEvent {
    const type = `${textEvent}.delta`;
    const head = ['{"type":"', type, '","sequence_number":'].join("");
    const middle = `,${place},"delta":`;
    const tail = textEvent === "response.output_text" ? `,"logprobs":[]${this.padding}}` : `${this.padding}}`;
    const delta = deltaWriter(middle, tail, type);
    let position = 0;
    return (piece) => {
      const entry = logprobs[position++];
      const write = entry
        ? deltaWriter(middle, `,"logprobs":[${JSON.stringify(entry)}]${this.padding}}`, type)
        : delta;
      return write(piece, head + this.sequence++);
    };
  }

  textDone(kind: PartKind, place: ItemFields, part: JsonObject): StreamEvent {
    const logprobs = kind.answerType === "text" ? `,"logprobs":${JSON.stringify(part.logprobs ?? [])}` : "";
    const text = JSON.stringify(wholeText(part[kind.field]));
    return this.rawEvent(`${kind.textEvent}.done`, `${place},"${kind.field}":${text}${logprobs}`);
  }

  partDone(kind: PartKind, place: ItemFields, part: JsonObject): StreamEvent {
    return this.eventAt(`${kind.partEvent}.done`, place, { part });
  }

  /** The event that ends a call's text: none for an item that is no call. */
  callDone(place: ItemFields, item: JsonObject): StreamEvent[] {
    const kind = CALL_KINDS.get(item.type);
    return kind
      ? [this.eventAt(`${kind.textEvent}.done`, place, { [kind.field]: wholeText(item[kind.field]) })]
      : [];
  }

  /** How far a hosted tool's item has come. */
  progress(itemType: unknown, stage: string, place: ItemFields): StreamEvent {
    return this.rawEvent(`response.${itemType}.${stage}`, place);
  }

  itemDone(index: unknown, item: JsonObject): StreamEvent {
    return this.event("response.output_item.done", { output_index: index, item });
  }

  terminal(response: JsonObject): StreamEvent {
    const { status } = response;
    const ending = status === "incomplete" || status === "failed" ? status : "completed";
    return this.event(`response.${ending}`, { response });
  }

  private rawEvent(type: string, fields: string): StreamEvent {
    return { event: type, data: `{"type":"${type}","sequence_number":${this.sequence++},${fields}}` };
  }
}

import type { StreamEvent } from "../../../core/framing.js";
import type { JsonObject } from "../../../support/json.js";
import { asNumber, asObject, asString } from "../../common/lenient.js";
import { appendPiece } from "../../common/pieces.js";
import { CALL_KINDS, PART_KINDS, type PartKind } from "./parts.js";
import { type EventWriter, type ItemFields, itemPlace, partPlace } from "./writer.js";

interface OpenPart {
  readonly kind: PartKind;
  readonly place: ItemFields;
  readonly part: JsonObject;
  isTextDone: boolean;
}

function append(holder: JsonObject, field: string, entry: unknown): void {
  const list = holder[field];
  if (Array.isArray(list)) list.push(entry);
  else holder[field] = [entry];
}

/** Assembles one output item of a Responses stream. */
export class ItemDraft {
  /** The item as its `output_item.done` event gave it. */
  final: JsonObject | undefined;
  private readonly open = new Map<string, OpenPart>();
  private isCallDone = false;

  constructor(
    private readonly index: number,
    readonly item: JsonObject,
  ) {}

  /** Takes in an event about this item. Returns whether it came in its turn. */
  add(type: string, event: JsonObject): boolean {
    if (this.final) return false;
    const call = CALL_KINDS.get(this.item.type);
    if (call && type.startsWith(call.textEvent)) {
      if (this.isCallDone) return false;
      if (type.endsWith(".done")) this.isCallDone = true;
      else appendPiece(this.item, call.field, asString(event.delta) ?? "");
      return true;
    }
    const indexField = "summary_index" in event ? "summary_index" : "content_index";
    const position = asNumber(event[indexField]);
    // The progress events of hosted tools name no part.
    if (position === undefined) return true;
    const key = indexField + position;
    if (!type.endsWith("_part.added")) return this.addToPart(key, type, event);
    const part = { ...asObject(event.part) };
    const kind = PART_KINDS.get(part.type);
    if (!kind) return true;
    append(this.item, kind.list, part);
    this.open.set(key, { kind, place: partPlace(this.place(), kind, position), part, isTextDone: false });
    return true;
  }

  /** The item as it stands, were the response to end now. */
  current(): JsonObject {
    return this.final ?? (this.item.status ? { ...this.item, status: "incomplete" } : this.item);
  }

  /** The events that it still lacks. */
  closingEvents(writer: EventWriter): StreamEvent[] {
    if (this.final) return [];
    const events: StreamEvent[] = [];
    for (const { kind, place, part, isTextDone } of this.open.values()) {
      if (!isTextDone) events.push(writer.textDone(kind, place, part));
      events.push(writer.partDone(kind, place, part));
    }
    if (!this.isCallDone) events.push(...writer.callDone(this.place(), this.item));
    return [...events, writer.itemDone(this.index, this.current())];
  }

  private addToPart(key: string, type: string, event: JsonObject): boolean {
    const open = this.open.get(key);
    if (!open) return ![...PART_KINDS.values()].some(({ textEvent }) => type.startsWith(textEvent));
    if (type.endsWith(".delta")) {
      appendPiece(open.part, open.kind.field, asString(event.delta) ?? "");
      return !open.isTextDone;
    }
    if (type.endsWith(".annotation.added")) append(open.part, "annotations", event.annotation);
    else if (type.endsWith("_part.done")) this.open.delete(key);
    else if (type.endsWith(".done")) open.isTextDone = true;
    return true;
  }

  private place(): ItemFields {
    return itemPlace(this.item, this.index);
  }
}

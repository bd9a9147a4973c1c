import type { JsonObject } from "../../../core/json.js";
import type { CodecContext, EncodedEvent } from "../../codec.js";
import { bareEvent } from "../../common/events.js";
import { asArray, objectsIn } from "../../common/lenient.js";
import { deltasOf, Pieces } from "../../common/pieces.js";
import { obfuscationField } from "../obfuscation.js";
import { CALL_KINDS, PART_KINDS, PART_LISTS, type PartKind } from "./parts.js";
import { EventWriter, itemPlace, partPlace } from "./writer.js";

/** An item as it is first announced. A hosted tool's item keeps all but its status. */
function openingItem(item: JsonObject): JsonObject {
  const opening = { ...item };
  if (item.status) opening.status = "in_progress";
  for (const list of PART_LISTS) if (Array.isArray(item[list])) opening[list] = [];
  const call = CALL_KINDS.get(item.type);
  if (call) opening[call.field] = "";
  return opening;
}

function openingPart(kind: PartKind, part: JsonObject): JsonObject {
  if (kind.answerType !== "text") return { ...part, [kind.field]: "" };
  return { ...part, annotations: [], logprobs: part.logprobs && [], text: "" };
}

// One generator, since every level of delegation would add to the cost of each delta.
export function* streamResponse(body: JsonObject, context: CodecContext): Generator<EncodedEvent> {
  const writer = new EventWriter(0, obfuscationField(context));
  yield* writer.opening(body).map(bareEvent);
  for (const [index, item] of objectsIn(body.output).entries()) {
    const ofItem = itemPlace(item, index);
    yield bareEvent(
      writer.event("response.output_item.added", { output_index: index, item: openingItem(item) }),
    );
    for (const list of PART_LISTS) {
      for (const [position, part] of objectsIn(item[list]).entries()) {
        const kind = PART_KINDS.get(part.type);
        if (!kind) continue;
        const place = partPlace(ofItem, kind, position);
        yield bareEvent(writer.eventAt(`${kind.partEvent}.added`, place, { part: openingPart(kind, part) }));
        const delta = writer.deltas(
          kind.textEvent,
          place,
          part.text instanceof Pieces ? asArray(part.logprobs) : [],
        );
        for (const piece of deltasOf(part[kind.field])) yield delta(piece);
        for (const [annotation_index, annotation] of asArray(part.annotations).entries()) {
          const fields = { annotation_index, annotation };
          yield bareEvent(writer.eventAt("response.output_text.annotation.added", place, fields));
        }
        yield bareEvent(writer.textDone(kind, place, part));
        yield bareEvent(writer.partDone(kind, place, part));
      }
    }
    const call = CALL_KINDS.get(item.type);
    if (call) {
      const delta = writer.deltas(call.textEvent, ofItem);
      for (const piece of deltasOf(item[call.field])) yield delta(piece);
      yield* writer.callDone(ofItem, item).map(bareEvent);
    }
    yield bareEvent(writer.itemDone(index, item));
  }
  yield bareEvent(writer.terminal(body));
}

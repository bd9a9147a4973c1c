import type { JsonObject } from "../../../support/json.js";
import type { CodecContext, EncodedEvent } from "../../codec.js";
import { bareEvent } from "../../common/events.js";
import { asArray, objectsIn } from "../../common/lenient.js";
import { resultEvent } from "../../common/parts.js";
import { deltasOf, Pieces } from "../../common/pieces.js";
import { readCount } from "../../common/prompt.js";
import { MOST_PARTIAL_IMAGES } from "../media/image-spec.js";
import { obfuscationField } from "../obfuscation.js";
import { toolOfType } from "./hosted-items.js";
import { CALL_KINDS, HOSTED_KINDS, PART_KINDS, PART_LISTS, type PartKind } from "./parts.js";
import { EventWriter, type ItemFields, itemPlace, partPlace } from "./writer.js";

/** An item as it is first announced. */
function openingItem(item: JsonObject): JsonObject {
  const opening: JsonObject = { ...item, ...HOSTED_KINDS.get(item.type)?.blank };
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

/** The events of a hosted tool's item once its input is whole. */
function runEvents(
  item: JsonObject,
  place: ItemFields,
  writer: EventWriter,
  request: JsonObject,
): EncodedEvent[] {
  const { type, status, result, background, output_format, quality, size } = item;
  const { running, canFail } = HOSTED_KINDS.get(type) ?? {};
  const events = running ? [bareEvent(writer.progress(type, running, place))] : [];
  const partials = result ? (readCount(toolOfType(request, "image_generation").partial_images) ?? 0) : 0;
  for (let index = 0; index < Math.min(partials, MOST_PARTIAL_IMAGES); index++) {
    const fields = {
      partial_image_index: index,
      partial_image_b64: result,
      background,
      output_format,
      quality,
      size,
    };
    events.push(resultEvent(writer.eventAt(`response.${type}.partial_image`, place, fields)));
  }
  const ending = canFail && (status === "failed" || item.error) ? "failed" : "completed";
  return [...events, resultEvent(writer.progress(type, ending, place))];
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
    const isHosted = HOSTED_KINDS.has(item.type);
    if (isHosted) yield bareEvent(writer.progress(item.type, "in_progress", ofItem));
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
    if (isHosted) yield* runEvents(item, ofItem, writer, context.request);
    yield bareEvent(writer.itemDone(index, item));
  }
  yield bareEvent(writer.terminal(body));
}

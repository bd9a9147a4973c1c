import type { Finish, Part } from "../../../core/answer.js";
import type { JsonObject } from "../../../support/json.js";
import type { Decoded } from "../../codec.js";
import { Allowance, scaledUsage } from "../../common/allowance.js";
import { asObject, asString, errorMessage, objectsIn } from "../../common/lenient.js";
import { readToolPart } from "../../common/parts.js";
import { textParts, wholeText } from "../../common/pieces.js";
import { readUsage } from "../../common/usage.js";
import { citationsIn } from "../annotations.js";
import { incompleteDetails } from "./body.js";
import { readHostedItem } from "./hosted-items.js";
import { CALL_KINDS, PART_KINDS, PART_LISTS } from "./parts.js";

export function partsOf(item: JsonObject): Part[] {
  const hosted = readHostedItem(item);
  if (hosted) return [hosted];
  const call = CALL_KINDS.get(item.type);
  if (call) return [readToolPart(item.call_id, item.name, item[call.field], item.type !== "function_call")];
  return PART_LISTS.flatMap((list) => objectsIn(item[list])).flatMap((part) => {
    const kind = PART_KINDS.get(part.type);
    return kind ? textParts(kind.answerType, part[kind.field], citationsIn(part.annotations, part.text)) : [];
  });
}

function finishOf(body: JsonObject, parts: readonly Part[]): Finish | undefined {
  if (body.status === "completed") return parts.some((part) => part.type === "tool") ? "tool_calls" : "stop";
  if (body.status !== "incomplete") return undefined;
  return asObject(body.incomplete_details).reason === "content_filter" ? "content_filter" : "length";
}

export function decodePlain(body: JsonObject): Decoded {
  const parts = objectsIn(body.output).flatMap(partsOf);
  const finish = finishOf(body, parts);
  const finishReason = finish && asString(asObject(body.incomplete_details).reason ?? body.status);
  return {
    id: asString(body.id),
    model: asString(body.model),
    choices: Array.isArray(body.output) ? [{ parts, finish, finishReason }] : [],
    usage: readUsage(body.usage),
    error: errorMessage(body.error),
  };
}

function trimPart(part: JsonObject, allowance: Allowance): JsonObject | undefined {
  const kind = PART_KINDS.get(part.type);
  if (!kind) return part;
  const kept = allowance.take(wholeText(part[kind.field]));
  if (!allowance.isSpent) return part;
  if (!kept) return undefined;
  return {
    ...part,
    ...(kind.answerType === "text" && { annotations: [], logprobs: [] }),
    [kind.field]: kept,
  };
}

function trimItem(item: JsonObject, allowance: Allowance): JsonObject | undefined {
  const hosted = readHostedItem(item);
  if (hosted) return allowance.takeWhole(hosted) ? item : undefined;
  const trimmed = { ...item };
  const call = CALL_KINDS.get(item.type);
  if (call) trimmed[call.field] = allowance.take(wholeText(item[call.field]));
  for (const list of PART_LISTS) {
    if (item[list])
      trimmed[list] = allowance.takeEach(objectsIn(item[list]), (part) => trimPart(part, allowance));
  }
  if (!allowance.isSpent) return item;
  if (item.status) trimmed.status = "incomplete";
  return partsOf(trimmed).some((part) => part.pieces.length > 0) ? trimmed : undefined;
}

export function endPlainEarly(body: JsonObject, finish: Finish, keep: number): JsonObject {
  const items = objectsIn(body.output);
  const allowance = new Allowance(items.flatMap(partsOf), keep);
  return {
    ...body,
    status: "incomplete",
    ...("completed_at" in body && { completed_at: null }),
    incomplete_details: incompleteDetails(finish),
    output: allowance.takeEach(items, (item) => trimItem(item, allowance)),
    ...scaledUsage(body, "output_tokens", keep),
  };
}

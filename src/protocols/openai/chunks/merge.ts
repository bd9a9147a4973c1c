import { isObject, type JsonObject } from "../../../support/json.js";
import { emptyRecord } from "../../common/lenient.js";
import { appendPiece, Pieces } from "../../common/pieces.js";

/** The fields whose strings arrive in fragments. Any other string is sent whole. */
const FRAGMENTED = new Set([
  "content",
  "refusal",
  "reasoning",
  "reasoning_content",
  "arguments",
  "input",
  "text",
  "summary",
  "transcript",
  "data",
]);

/** Adds a delta to what has been assembled: fragments join, lists grow, and a blank never erases. */
export function mergeDelta(target: JsonObject, delta: JsonObject): JsonObject {
  for (const key in delta) {
    const value = delta[key];
    const known = target[key];
    if (typeof value === "string" && FRAGMENTED.has(key)) appendPiece(target, key, value);
    else if (Array.isArray(value)) target[key] = mergeList(Array.isArray(known) ? known : [], value);
    else if (isObject(value)) {
      target[key] = mergeDelta(isObject(known) && !(known instanceof Pieces) ? known : emptyRecord(), value);
    } else if (known === undefined || (value !== null && value !== "")) target[key] = value;
  }
  return target;
}

/** An entry with the `index` and `type` of the one before continues it, as in `reasoning_details`. */
function mergeList(list: unknown[], entries: readonly unknown[]): unknown[] {
  for (const entry of entries) {
    // An entry with `data` is encrypted, and whole.
    if (!isObject(entry) || typeof entry.index !== "number" || "data" in entry) {
      list.push(entry);
      continue;
    }
    const last = list.at(-1);
    if (isObject(last) && !("data" in last) && last.index === entry.index && last.type === entry.type) {
      mergeDelta(last, entry);
    } else list.push(mergeDelta(emptyRecord(), entry));
  }
  return list;
}

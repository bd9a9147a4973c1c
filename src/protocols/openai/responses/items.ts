import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { asString, objectsIn } from "../../common/lenient.js";
import { quotable } from "../../common/shape-wording.js";
import { refuse, refuseChoice, reject } from "../../common/validation.js";
import { lacks, type ModelFacts } from "../../models/facts.js";
import { isImageUrl } from "../checks/shared.js";
import { AFTER_REASONING } from "./body.js";
import { itemType } from "./prompt.js";

/** The calls that need an output, with the name that errors give them. */
const CALL_NAMES = new Map<unknown, string>([
  ["function_call", "function call"],
  ["custom_tool_call", "custom tool call"],
]);
const ID_PREFIXES = new Map([
  ["message", "msg"],
  ["function_call", "fc"],
  ["reasoning", "rs"],
]);
const OWN_ID_AFTER_REASONING = new RegExp(`^[a-z]+_([a-zA-Z0-9]{24})${AFTER_REASONING}$`);

/**
 * Every call has its output, and every output its call. `isWhole` is false if earlier items are unknown.
 * OpenAI's `param` is only `input`; with `namesItem` it is the field at fault.
 */
export function checkPairs(items: readonly JsonObject[], isWhole: boolean, namesItem: boolean): void {
  const made = new Set<unknown>();
  const unanswered = new Map<unknown, number>();
  const paramAt = (index: number): string => (namesItem ? `input[${index}].call_id` : "input");
  for (const [index, item] of items.entries()) {
    const { call_id: id } = item;
    const type = itemType(item);
    if (type.endsWith("_output")) {
      const name = CALL_NAMES.get(type.slice(0, -"_output".length));
      if (name && isWhole && !made.has(id))
        reject(`No tool call found for ${name} output with call_id ${quotable(id)}.`, paramAt(index));
      unanswered.delete(id);
    } else if (id != null) {
      // A call of any kind, such as a tool search, may be answered as a function's.
      made.add(id);
      if (CALL_NAMES.has(type) && item.async !== true) unanswered.set(id, index);
    }
  }
  for (const [id, index] of unanswered) {
    reject(`No tool output found for ${CALL_NAMES.get(items[index]?.type)} ${quotable(id)}.`, paramAt(index));
  }
}

function checkParts(
  { role, content, output }: JsonObject,
  index: number,
  model: ModelFacts | undefined,
): void {
  for (const [position, { type, image_url }] of objectsIn(content ?? output).entries()) {
    const param = `input[${index}].${content ? "content" : "output"}[${position}]`;
    const isInput = type === "input_text" || type === "input_image" || type === "input_file";
    if (role === "assistant" && isInput) refuseChoice(type, "'output_text' and 'refusal'", param);
    if (role !== "assistant" && type === "output_text")
      refuseChoice(type, "'input_text', 'input_image', and 'input_file'", param);
    if (type !== "input_image") continue;
    if (lacks(model, "images")) reject("This model does not support image inputs.", "input");
    if (!isImageUrl(image_url)) {
      const reason = "Expected a valid URL, or a base64-encoded data URL with an image MIME type";
      reject(`Invalid '${param}.image_url'. ${reason}.`, `${param}.image_url`, "invalid_value");
    }
  }
}

/** A reasoning item and the output after it are stored together, and are sent back together. */
function checkReasoning(item: JsonObject, next: JsonObject | undefined, isStored: boolean): void {
  if (item.encrypted_content || item.id == null) return;
  const id = quotable(item.id);
  if (!isStored) {
    const advice = "Try again with `store` set to true, or remove this item from your input.";
    const message = `Item with id '${id}' not found. Items are not persisted when \`store\` is set to false. ${advice}`;
    throw new Refusal(404, message, { param: "input" });
  }
  if (!next || (next.role ?? "assistant") !== "assistant") {
    reject(`Item '${id}' of type 'reasoning' was provided without its required following item.`, "input");
  }
}

/** The checks on a request's own items that only OpenAI is known to make. */
export function checkItems(
  items: readonly JsonObject[],
  isStored: boolean,
  model: ModelFacts | undefined,
): void {
  const ids = new Set<string>();
  for (const [index, item] of items.entries()) {
    const type = itemType(item);
    if (type === "message" || type === "function_call_output") checkParts(item, index, model);
    if (type === "reasoning") checkReasoning(item, items[index + 1], isStored);
    const id = asString(item.id);
    if (id === undefined) continue;
    const prefix = ID_PREFIXES.get(type);
    if (prefix && !id.startsWith(prefix)) {
      refuse(
        `input[${index}].id`,
        `'${quotable(id)}'. Expected an ID that begins with '${prefix}'`,
        "invalid_value",
      );
    }
    if (ids.has(id) && isStored) {
      reject(
        `Duplicate item found with id ${quotable(id)}. Remove duplicate items from your input and try again.`,
        "input",
      );
    }
    ids.add(id);
    const answerId = isStored && prefix && OWN_ID_AFTER_REASONING.exec(id)?.[1];
    if (answerId && !ids.has(`rs_${answerId}00`)) {
      reject(
        `Item '${id}' of type '${type}' was provided without its required 'reasoning' item: 'rs_${answerId}00'.`,
        "input",
      );
    }
  }
}

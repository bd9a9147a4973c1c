import type { Part } from "../../../core/answer.js";
import type { JsonObject } from "../../../support/json.js";
import type { Allowance } from "../../common/allowance.js";
import { asObject, objectsIn } from "../../common/lenient.js";
import { readToolPart } from "../../common/parts.js";
import { textParts, wholeText } from "../../common/pieces.js";
import { citationsIn } from "../annotations.js";
import { mediaParts } from "./media.js";
import { listedSources } from "./search.js";

/** In the order in which they are sent. OpenRouter and Ollama say `reasoning` for `reasoning_content`. */
export const TEXT_FIELDS = ["reasoning_content", "reasoning", "content", "refusal"] as const;

/** A sole part's text keeps its pieces. */
function joinTexts(parts: readonly JsonObject[]): unknown {
  const texts = parts.flatMap(({ text }) => text ?? []);
  return texts.length === 1 ? texts[0] : texts.map(wholeText).join("");
}

/** A message or delta with string content. Mistral sends a list of text and thinking parts. */
export function flattenContent(message: JsonObject): JsonObject {
  if (!Array.isArray(message.content)) return message;
  const parts = objectsIn(message.content);
  const thinking = joinTexts(parts.flatMap((part) => objectsIn(part.thinking)));
  return { ...message, content: joinTexts(parts), ...(thinking ? { reasoning_content: thinking } : {}) };
}

/** The field of a tool call that holds its name, and the field in that which holds its text. */
export function callFields(call: JsonObject): readonly [holder: string, text: string] {
  return call.custom ? ["custom", "input"] : ["function", "arguments"];
}

export function partsOf(choice: JsonObject, body: JsonObject = {}): Part[] {
  const message = flattenContent(asObject(choice.message));
  const calls = objectsIn(message.tool_calls).filter((call) => call.function ?? call.custom);
  const annotated = citationsIn(message.annotations, message.content);
  return [
    ...textParts("reasoning", message.reasoning_content || message.reasoning),
    ...textParts("text", message.content, annotated.length > 0 ? annotated : listedSources(body)),
    ...mediaParts(message),
    ...textParts("refusal", message.refusal),
    ...calls.map((call): Part => {
      const [holder, field] = callFields(call);
      const target = asObject(call[holder]);
      return readToolPart(call.id, target.name, target[field], Boolean(call.custom));
    }),
  ];
}

export function trim(choice: JsonObject, allowance: Allowance): JsonObject {
  const { tool_calls, ...message } = flattenContent(asObject(choice.message));
  const repeatsReasoning = Boolean(message.reasoning && message.reasoning_content);
  for (const field of TEXT_FIELDS) {
    if (field === "reasoning" && repeatsReasoning) message.reasoning = message.reasoning_content;
    else if (message[field]) message[field] = allowance.take(wholeText(message[field]));
  }
  if (message.audio) {
    const audio = asObject(message.audio);
    message.audio = { ...audio, transcript: allowance.take(wholeText(audio.transcript)) };
  }
  if (allowance.isSpent && message.annotations) message.annotations = [];
  const calls = allowance.takeEach(objectsIn(tool_calls), (call) => {
    const [holder, field] = callFields(call);
    if (!call[holder]) return call;
    const target = asObject(call[holder]);
    const kept = allowance.take(wholeText(target[field]));
    return kept || !allowance.isSpent ? { ...call, [holder]: { ...target, [field]: kept } } : undefined;
  });
  return { ...choice, message: calls.length > 0 ? { ...message, tool_calls: calls } : message };
}

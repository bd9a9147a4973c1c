// OpenAI's Chat has no reasoning text, so each compatible host has its own way to ask for it and to send it.
import type { JsonObject } from "../../../support/json.js";
import { Random } from "../../../support/random.js";
import { SLOT } from "../../common/events.js";
import { asObject, asString, objectsIn } from "../../common/lenient.js";
import { Pieces } from "../../common/pieces.js";
import type { Dialect } from "../../dialect.js";

/** The effort that a request asks for, in any host's words. */
export function readEffort(request: JsonObject): string | undefined {
  const { effort, enabled, exclude, max_tokens } = asObject(request.reasoning);
  const { type } = asObject(request.thinking);
  const isUnwanted =
    enabled === false ||
    exclude === true ||
    type === "disabled" ||
    request.disable_reasoning === true ||
    request.include_reasoning === false ||
    request.reasoning_format === "hidden";
  if (isUnwanted) return "none";
  const isWanted = enabled === true || max_tokens != null || type === "enabled";
  return asString(request.reasoning_effort ?? effort) ?? (isWanted ? "medium" : undefined);
}

const thinkingPart = (text: unknown): JsonObject => ({
  type: "thinking",
  thinking: [{ type: "text", text }],
});

function detailOf(kind: Dialect["chatReasoningDetails"][number], reasoning: Pieces, id: string): JsonObject {
  const content =
    kind === "encrypted" ? { data: new Random(id).id(88), id: `rs_${id}` } : { [kind]: reasoning };
  return { type: `reasoning.${kind}`, ...content, format: "unknown", index: 0 };
}

export function withReasoning(
  message: JsonObject,
  reasoning: Pieces,
  { chatReasoningField: field, chatReasoningDetails }: Dialect,
  id: string,
): JsonObject {
  const details = chatReasoningDetails.map((kind) => detailOf(kind, reasoning, id));
  const detailed = details.length > 0 ? { ...message, reasoning_details: details } : message;
  if (field !== "content") return { ...detailed, [field]: reasoning };
  const text = message.content ? [{ type: "text", text: message.content }] : [];
  return { ...detailed, content: [{ ...thinkingPart(reasoning), closed: true }, ...text] };
}

/** Whether an entry of `reasoning_details` comes in pieces, beside the reasoning that it repeats. */
export function isStreamedDetail({ text, summary }: JsonObject): boolean {
  return (text ?? summary) instanceof Pieces;
}

/** A delta of a message's reasoning, with `SLOT` for its piece. */
export function reasoningDelta(field: string, message: JsonObject, dialect: Dialect): JsonObject {
  if (dialect.chatReasoningField === "content") return { content: [thinkingPart(SLOT)] };
  const details = objectsIn(message.reasoning_details)
    .filter(isStreamedDetail)
    .map((entry) => ({ ...entry, [entry.text ? "text" : "summary"]: SLOT }));
  return { [field]: SLOT, reasoning_details: details.length > 0 ? details : undefined };
}

import { authorOf } from "../conversation/conversation.js";
import { asArray } from "../protocols/common/lenient.js";
import { QUESTION_FIELDS } from "../protocols/field-names.js";
import type { Gist } from "./gist.js";

/** One place where two requests differ as they were written. */
export interface FieldDifference {
  /** From the request down, as `["body", "seed"]`. */
  readonly path: readonly (string | number)[];
  readonly recorded: unknown;
  readonly sent: unknown;
}

/** What a field is to the user. A `question` is asked outside the messages, or by naming stored ones. */
export type FieldRole = "endpoint" | "model" | "system" | "tools" | "messages" | "question" | "setting";

/** How many messages are the instructions that open the conversation. */
export function openingLength({ operation: { codec, body } }: Gist): number {
  if (!codec) return 0;
  const messages = asArray(body[codec.conversation.messages]);
  const first = messages.findIndex((message) => authorOf(message, codec.conversation) !== "system");
  return first === -1 ? messages.length : first;
}

export function roleOfField({ path }: FieldDifference, before: Gist, after: Gist): FieldRole {
  const [place, field, index] = path;
  const layout = after.operation.codec?.conversation;
  if (place === "query" || place === "headers" || place === "action") return "setting";
  if (place === "text" || place === "bytes") return "question";
  if (place !== "body") return "endpoint";
  if (field === "model") return "model";
  if (layout?.system.includes(field as string)) return "system";
  if (layout?.tools.includes(field as string)) return "tools";
  if (!layout || field !== layout.messages)
    return typeof field !== "string" || QUESTION_FIELDS.has(field) ? "question" : "setting";
  const isOpening =
    typeof index === "number" && index < Math.max(openingLength(before), openingLength(after));
  return isOpening ? "system" : "messages";
}

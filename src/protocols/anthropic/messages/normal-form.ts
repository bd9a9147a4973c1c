import { isObject, type JsonObject } from "../../../support/json.js";
import { contentOf, eachOf, objectOf, withoutNulls } from "../../common/spelling.js";

const text = contentOf(withoutNulls, "text");
const block = objectOf({ defaults: { is_error: false, citations: [] }, fields: { content: text } });

const REMINDER = "<system-reminder>";
const isResult = (one: unknown): one is JsonObject => isObject(one) && one.type === "tool_result";
const isReminder = (one: unknown): boolean => isObject(one) && String(one.text).startsWith(REMINDER);

/** A result's own content, and the reminders that Claude Code has put after it. */
function withoutReminders(content: unknown): [own: unknown, reminders?: unknown] {
  if (Array.isArray(content)) {
    const end = content.findLastIndex((one) => !isReminder(one)) + 1;
    if (end === content.length) return [content];
    return [
      text(content.slice(0, end)),
      content
        .slice(end)
        .map((one) => one.text)
        .join("\n\n"),
    ];
  }
  const at =
    typeof content === "string" && content.endsWith("</system-reminder>")
      ? content.indexOf(`\n\n${REMINDER}`)
      : -1;
  return at === -1 ? [content] : [(content as string).slice(0, at), (content as string).slice(at + 2)];
}

/** Parallel results come in any order, so what a client adds to the last of them belongs to the message. */
function withAdditionsApart(message: unknown): unknown {
  const blocks = isObject(message) && Array.isArray(message.content) ? message.content : [];
  const last = blocks.at(-1);
  if (!isResult(last) || !isResult(blocks.at(-2))) return message;
  const { cache_control, content, ...rest } = last;
  const [own, reminders] = withoutReminders(content);
  if (!cache_control && !reminders) return message;
  // It trims the result that it adds them to.
  const trimmed = (one: JsonObject): JsonObject =>
    reminders && typeof one.content === "string" ? { ...one, content: one.content.trim() } : one;
  const results = [...blocks.slice(0, -1), { ...rest, ...(own !== undefined && { content: own }) }];
  return withoutNulls({
    ...(message as JsonObject),
    content: results.map((one) => (isResult(one) ? trimmed(one) : one)),
    cache_control,
    reminders,
  });
}

const message = objectOf({ fields: { content: contentOf(block, "text") } });

/** `cache_control` stays: it changes the usage that an answer reports. */
export const normalForm: (body: JsonObject) => JsonObject = objectOf({
  defaults: {
    stream: false,
    system: [],
    stop_sequences: [],
    tools: [],
    tool_choice: { type: "auto" },
    service_tier: "auto",
  },
  fields: {
    system: (value) => text(value) || undefined,
    messages: eachOf((value) => withAdditionsApart(message(value))),
    tools: eachOf(objectOf({ defaults: { type: "custom", description: "" } })),
    tool_choice: objectOf({ defaults: { disable_parallel_tool_use: false } }),
  },
});

import { isObject, type JsonObject } from "../core/json.js";

export const LIST_FIELDS = ["messages", "input", "contents"];

/** The list that grows with each turn, as it stands in a body. */
export function conversationIn(body: unknown): { field: string; items: readonly unknown[] } | undefined {
  if (!isObject(body)) return undefined;
  const field = LIST_FIELDS.find((name) => Array.isArray(body[name]));
  return field ? { field, items: body[field] as unknown[] } : undefined;
}

/** Many conversations start with the same instructions. */
export function isInstruction(item: unknown): boolean {
  return isObject(item) && (item.role === "system" || item.role === "developer");
}

/** If this is a tool's result, what it answers: the call's id or, in formats with no ids, the tool's name. */
export function answeredCall(item: unknown): string | undefined {
  if (!isObject(item)) return undefined;
  const result = (item.toolResult ?? item.functionResponse) as JsonObject | null | undefined;
  const call =
    item.tool_call_id ??
    item.tool_use_id ??
    (typeof item.type === "string" && item.type.endsWith("_output") ? item.call_id : undefined) ??
    result?.toolUseId ??
    result?.id ??
    result?.name ??
    item.tool_name;
  return typeof call === "string" ? call : undefined;
}

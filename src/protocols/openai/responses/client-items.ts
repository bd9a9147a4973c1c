// The items of tools that OpenAI defines and the client runs, such as shell_call and shell_call_output.

import type { Message, ToolCall } from "../../../core/prompt.js";
import type { JsonObject } from "../../../support/json.js";
import { stringifyExact } from "../../../support/json-text.js";
import { asString } from "../../common/lenient.js";
import { CLIENT_CALLS } from "./parts.js";

/** What an item says beside which it is. */
function contentOf({ type: _, id: _id, call_id: _call, status, ...content }: JsonObject): string {
  const [only, ...others] = Object.values(content).filter((value) => value !== null);
  const whole = status === "failed" ? { status, ...content } : others.length > 0 ? content : only;
  return asString(whole) ?? stringifyExact(whole ?? {});
}

export function readClientCall(item: JsonObject): ToolCall | undefined {
  const [, name] = /^(.+)_call$/.exec(asString(item.type) ?? "") ?? [];
  const id = asString(item.call_id);
  return name && id && !CLIENT_CALLS.has(item.type) ? { id, name, arguments: contentOf(item) } : undefined;
}

export function readClientItem(item: JsonObject): Message | undefined {
  const call = readClientCall(item);
  if (call) return { role: "assistant", text: "", toolCalls: [call] };
  if (!asString(item.type)?.endsWith("_output")) return undefined;
  return { role: "tool", text: contentOf(item), callId: asString(item.call_id ?? item.id) };
}

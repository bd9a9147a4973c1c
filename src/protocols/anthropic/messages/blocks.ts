import type { Finish } from "../../../core/answer.js";
import type { JsonObject } from "../../../support/json.js";

/** Whether a block's `input` is streamed: `tool_use`, `server_tool_use`, `mcp_tool_use`. */
export function isToolUse(block: JsonObject): boolean {
  return typeof block.type === "string" && block.type.endsWith("tool_use");
}

export const STOP_REASONS: Record<Finish, string> = {
  stop: "end_turn",
  length: "max_tokens",
  tool_calls: "tool_use",
  content_filter: "refusal",
};

interface Stop {
  readonly stop_reason: string;
  readonly stop_sequence: string | null;
  readonly stop_details: JsonObject | null;
}

export function stopOf(finish: Finish, stopSequence?: string): Stop {
  const sequence = finish === "stop" ? (stopSequence ?? null) : null;
  return {
    stop_reason: sequence === null ? STOP_REASONS[finish] : "stop_sequence",
    stop_sequence: sequence,
    stop_details: finish === "content_filter" ? { type: "refusal", category: null, explanation: null } : null,
  };
}

export function finishOf(reason: unknown): Finish | undefined {
  if (!reason) return undefined;
  if (reason === "max_tokens" || reason === "model_context_window_exceeded") return "length";
  if (reason === "tool_use") return "tool_calls";
  return reason === "refusal" ? "content_filter" : "stop";
}

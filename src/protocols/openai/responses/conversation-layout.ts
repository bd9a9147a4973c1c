import type { JsonObject } from "../../../core/json.js";
import { authorByRole, type ConversationLayout } from "../../conversation-layout.js";
import { INCIDENTAL } from "../incidental.js";

const isResult = ({ type }: JsonObject): boolean => typeof type === "string" && type.endsWith("_output");

export const responsesLayout: ConversationLayout = {
  messages: "input",
  system: ["instructions"],
  tools: ["tools"],
  clientIds: ["input.*.id"],
  incidental: INCIDENTAL,
  signed: ["encrypted_content"],
  authorOf(item) {
    if (item.role) return authorByRole(item);
    return isResult(item) || item.type === "mcp_approval_response" ? "client" : "model";
  },
  answeredCall: (item) => (isResult(item) ? item.call_id : undefined),
};

import type { JsonObject } from "../../../support/json.js";
import { authorByRole, type ConversationLayout } from "../../conversation-layout.js";
import { OPENAI_DEFAULTS } from "../defaults.js";
import { INCIDENTAL } from "../incidental.js";
import { normalForm } from "./normal-form.js";

const isResult = ({ type }: JsonObject): boolean => typeof type === "string" && type.endsWith("_output");

export const responsesLayout: ConversationLayout = {
  messages: "input",
  system: ["instructions"],
  tools: ["tools"],
  storedHistory: ["previous_response_id", "conversation"],
  clientIds: ["input.*.call_id"],
  resultIds: ["input.*.call_id"],
  jsonTexts: ["arguments"],
  incidental: INCIDENTAL,
  makersDefaults: OPENAI_DEFAULTS,
  streamOptions: ["stream_options"],
  signed: ["encrypted_content"],
  signedBy: ["encrypted_content"],
  authorOf(item) {
    if (item.role) return authorByRole(item);
    return isResult(item) || item.type === "mcp_approval_response" ? "client" : "model";
  },
  answeredCall: (item) => (isResult(item) ? item.call_id : undefined),
  normalForm,
};

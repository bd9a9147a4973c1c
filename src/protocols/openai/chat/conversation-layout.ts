import { authorByRole, type ConversationLayout } from "../../conversation-layout.js";
import { OPENAI_DEFAULTS } from "../defaults.js";
import { INCIDENTAL } from "../incidental.js";
import { normalForm } from "./normal-form.js";

export const chatLayout: ConversationLayout = {
  messages: "messages",
  system: [],
  tools: ["tools", "functions"],
  clientIds: ["messages.*.tool_calls.*.id"],
  resultIds: ["messages.*.tool_call_id"],
  jsonTexts: ["arguments"],
  incidental: INCIDENTAL,
  makersDefaults: OPENAI_DEFAULTS,
  streamOptions: ["stream_options"],
  // Gateways pass on the signed reasoning of other formats in these.
  signed: ["reasoning_details", "thinking_blocks", "thought_signature"],
  authorOf: authorByRole,
  answeredCall: (item) => item.tool_call_id,
  normalForm,
};

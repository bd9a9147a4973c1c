import { authorByRole, type ConversationLayout, SINGLE_PROMPT } from "../conversation-layout.js";

export const ollamaChatLayout: ConversationLayout = {
  messages: "messages",
  system: [],
  tools: ["tools"],
  // A call may come with no id, and clients then make one up.
  clientIds: ["messages.*.tool_calls.*.id", "messages.*.tool_call_id"],
  incidental: [],
  signed: [],
  authorOf: authorByRole,
  answeredCall: (item) => item.tool_call_id ?? item.tool_name,
};

export const ollamaGenerateLayout: ConversationLayout = { ...SINGLE_PROMPT, system: ["system"] };

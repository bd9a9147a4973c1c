import { authorByRole, type ConversationLayout } from "../../conversation-layout.js";

export const messagesLayout: ConversationLayout = {
  messages: "messages",
  system: ["system"],
  tools: ["tools"],
  clientIds: [],
  incidental: ["metadata"],
  signed: ["thinking", "signature"],
  authorOf: authorByRole,
  answeredCall: (item) => item.tool_use_id,
};

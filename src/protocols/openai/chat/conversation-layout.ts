import { authorByRole, type ConversationLayout } from "../../conversation-layout.js";
import { INCIDENTAL } from "../incidental.js";

export const chatLayout: ConversationLayout = {
  messages: "messages",
  system: [],
  tools: ["tools", "functions"],
  clientIds: [],
  incidental: INCIDENTAL,
  signed: [],
  authorOf: authorByRole,
  answeredCall: (item) => item.tool_call_id,
};

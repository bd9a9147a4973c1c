import { asObject } from "../../common/lenient.js";
import { authorByRole, type ConversationLayout } from "../../conversation-layout.js";

export const converseLayout: ConversationLayout = {
  messages: "messages",
  system: ["system"],
  tools: ["toolConfig"],
  clientIds: [],
  incidental: ["requestMetadata"],
  signed: ["reasoningContent"],
  authorOf: authorByRole,
  answeredCall: (item) => asObject(item.toolResult).toolUseId,
};

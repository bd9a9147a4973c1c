import { objectOf } from "../../common/spelling.js";
import { authorByRole, type ConversationLayout } from "../../conversation-layout.js";
import { normalForm } from "./normal-form.js";

export const messagesLayout: ConversationLayout = {
  messages: "messages",
  system: ["system"],
  tools: ["tools"],
  clientIds: ["messages.*.content.*.id"],
  resultIds: ["messages.*.content.*.tool_use_id"],
  incidental: ["metadata"],
  signed: ["thinking", "signature"],
  authorOf: authorByRole,
  answeredCall: (item) => item.tool_use_id,
  normalForm,
  makersDefaults: {
    providers: ["anthropic", "bedrock", "vertex", "azure"],
    models: /claude/,
    without: objectOf({ defaults: { temperature: 1 } }),
  },
};

import { eachOf, objectOf, withoutNulls } from "../common/spelling.js";
import { authorByRole, type ConversationLayout, SINGLE_PROMPT } from "../conversation-layout.js";

const SHARED = {
  // It says only how long the model stays loaded.
  incidental: ["keep_alive"],
  signed: [],
  streamed: ["content", "thinking", "response"],
  normalForm: objectOf({
    defaults: { stream: true, tools: [], options: {}, format: "", images: [], raw: false, system: "" },
    fields: {
      options: withoutNulls,
      messages: eachOf(objectOf({ defaults: { content: "", thinking: "", images: [], tool_calls: [] } })),
    },
  }),
} satisfies Partial<ConversationLayout>;

export const ollamaChatLayout: ConversationLayout = {
  ...SHARED,
  messages: "messages",
  system: [],
  tools: ["tools"],
  // A call may come with no id, and clients then make one up.
  clientIds: ["messages.*.tool_calls.*.id"],
  resultIds: ["messages.*.tool_call_id"],
  hasOptionalIds: true,
  authorOf: authorByRole,
  answeredCall: (item) => item.tool_call_id ?? item.tool_name,
};

export const ollamaGenerateLayout: ConversationLayout = { ...SINGLE_PROMPT, ...SHARED, system: ["system"] };

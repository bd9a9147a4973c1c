import { asObject } from "../../common/lenient.js";
import { objectOf } from "../../common/spelling.js";
import { authorByRole, type ConversationLayout } from "../../conversation-layout.js";

export const converseLayout: ConversationLayout = {
  messages: "messages",
  system: ["system"],
  tools: ["toolConfig"],
  clientIds: ["messages.*.content.*.toolUse.toolUseId"],
  resultIds: ["messages.*.content.*.toolResult.toolUseId"],
  incidental: ["requestMetadata"],
  signed: ["reasoningContent"],
  authorOf: authorByRole,
  answeredCall: (item) => asObject(item.toolResult).toolUseId,
  normalForm: objectOf({
    defaults: {
      system: [],
      inferenceConfig: {},
      additionalModelRequestFields: {},
      additionalModelResponseFieldPaths: [],
    },
    fields: {
      inferenceConfig: objectOf({ defaults: { stopSequences: [] } }),
      toolConfig: objectOf({ defaults: { toolChoice: { auto: {} } } }),
    },
  }),
};

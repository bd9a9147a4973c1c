import { asObject } from "../common/lenient.js";
import type { ConversationLayout } from "../conversation-layout.js";

export const geminiLayout: ConversationLayout = {
  messages: "contents",
  system: ["systemInstruction", "system_instruction"],
  tools: ["tools"],
  // A call may come with no id, and clients then make one up.
  clientIds: ["contents.*.parts.*.functionCall.id", "contents.*.parts.*.functionResponse.id"],
  incidental: ["labels"],
  signed: ["thoughtSignature"],
  authorOf: ({ role }) => (role === "model" ? "model" : "client"),
  answeredCall(item) {
    const { id, name } = asObject(item.functionResponse);
    return id ?? name;
  },
};

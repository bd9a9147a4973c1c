import { asObject } from "../common/lenient.js";
import type { ConversationLayout } from "../conversation-layout.js";
import { normalForm } from "./normal-form.js";

export const geminiLayout: ConversationLayout = {
  messages: "contents",
  system: ["systemInstruction", "system_instruction"],
  tools: ["tools"],
  // A call may come with no id, and clients then make one up.
  clientIds: ["contents.*.parts.*.functionCall.id"],
  resultIds: ["contents.*.parts.*.functionResponse.id"],
  hasOptionalIds: true,
  incidental: ["labels"],
  streamOptions: ["query.alt"],
  signed: ["thoughtSignature"],
  signedBy: ["thought"],
  streamed: ["text"],
  authorOf: ({ role }) => (role === "model" ? "model" : "client"),
  answeredCall(item) {
    const { id, name } = asObject(item.functionResponse);
    return id ?? name;
  },
  normalForm,
};

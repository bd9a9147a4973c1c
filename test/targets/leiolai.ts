import { messages } from "../clients/anthropic.js";
import { compatibleChat, completions, responses } from "../clients/openai.js";

export default [compatibleChat, responses, messages, completions].map((client) => ({
  provider: "leiolai",
  model: "leiolai-1",
  client,
  // It stores nothing, so earlier items must be sent whole, and not as references.
  vercelOptions: { openai: { store: false } },
}));

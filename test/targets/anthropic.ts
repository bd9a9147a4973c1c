import { messages } from "../clients/anthropic.js";

export default [
  { provider: "anthropic", model: "claude-sonnet-4-5", client: messages, reasoning: "on-request" },
];

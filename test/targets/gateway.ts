import { gateway } from "../clients/gateway.js";

export default [
  { provider: "vercel", model: "anthropic/claude-sonnet-4.5", client: gateway, reasoning: "on-request" },
];

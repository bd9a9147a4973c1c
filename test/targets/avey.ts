import { compatibleChat, responses } from "../clients/openai.js";

export default [compatibleChat, responses].map((client) => ({
  provider: "avey",
  model: "olive",
  client,
  reasoning: "always",
}));

import { chat, completions, responses } from "../clients/openai.js";

export default [
  { provider: "openai", model: "gpt-4o", client: chat },
  { provider: "openai", model: "gpt-5", client: responses, reasoning: "on-request" },
  { provider: "openai", model: "gpt-3.5-turbo-instruct", client: completions },
];

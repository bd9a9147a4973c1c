import { interactions } from "../clients/genai.js";

export default [
  { provider: "gemini", model: "gemini-2.5-flash-lite", client: interactions, reasoning: "on-request" },
];

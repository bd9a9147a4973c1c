import { genai } from "../clients/genai.js";

export default [
  { provider: "vertex", model: "gemini-3-flash-preview", client: genai, reasoning: "on-request" },
];

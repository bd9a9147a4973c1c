import { genai } from "../clients/genai.js";

export default ["gemini-2.5-flash", "gemini-3-flash-preview"].map((model) => ({
  provider: "gemini",
  model,
  client: genai,
  reasoning: "on-request",
}));

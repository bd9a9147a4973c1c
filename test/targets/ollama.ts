import { ollamaChat, ollamaGenerate } from "../clients/ollama.js";

export default [ollamaChat, ollamaGenerate].map((client) => ({
  provider: "ollama",
  model: "qwen3",
  client,
  reasoning: "always",
}));

import { anthropic } from "./anthropic.js";
import { avey } from "./avey.js";
import { azure } from "./azure.js";
import { bedrock } from "./bedrock.js";
import { cohere } from "./cohere.js";
import { cerebras, groq, huggingface, together } from "./compatible/clouds.js";
import { openrouter, vercel } from "./compatible/gateways.js";
import { deepseek, mistral, perplexity, voyage, xai, zai } from "./compatible/makers.js";
import { gemini } from "./gemini.js";
import { leiolai } from "./leiolai.js";
import { ollama } from "./ollama.js";
import { openai } from "./openai.js";
import type { Profile } from "./profile.js";
import { vertex } from "./vertex.js";

export const BUILT_IN: readonly Profile[] = [
  leiolai,
  avey,
  openai,
  anthropic,
  gemini,
  vertex,
  azure,
  bedrock,
  ollama,
  openrouter,
  mistral,
  xai,
  deepseek,
  groq,
  together,
  perplexity,
  huggingface,
  vercel,
  cerebras,
  zai,
  cohere,
  voyage,
];

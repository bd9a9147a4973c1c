import { anthropic } from "./anthropic.js";
import { avey } from "./avey.js";
import { azure } from "./azure.js";
import { bedrock } from "./bedrock.js";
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
];

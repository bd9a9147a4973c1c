import type { Prompt } from "./prompt.js";

export const BYTES_PER_TOKEN = 4;
const TOKENS_PER_TURN = 3;

/** The one estimate behind usage, limits and rate windows. A real tokenizer takes 100 ms just to load. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

export function inputTokens(prompt: Prompt): number {
  let tokens = Math.ceil(prompt.fileBytes / BYTES_PER_TOKEN);
  for (const turn of prompt.turns) {
    tokens += TOKENS_PER_TURN + estimateTokens(turn.text);
    for (const call of turn.toolCalls ?? []) tokens += estimateTokens(call.name + call.arguments);
  }
  for (const { name, description, parameters } of prompt.tools) {
    tokens += estimateTokens(JSON.stringify({ name, description, parameters }));
  }
  return tokens;
}

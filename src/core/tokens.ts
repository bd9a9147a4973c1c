import type { Prompt, Tool } from "./prompt.js";

export const BYTES_PER_TOKEN = 4;
const TOKENS_PER_TURN = 3;

/** The one estimate behind usage, limits and rate windows. A real tokenizer takes 100 ms just to load. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

/** A tool as the model reads it. */
export function toolText({ name, description, parameters }: Tool): string {
  return JSON.stringify({ name, description, parameters });
}

export function inputTokens(prompt: Prompt): number {
  let tokens = Math.ceil(prompt.fileBytes / BYTES_PER_TOKEN) + (prompt.addedTokens ?? 0);
  if (prompt.json?.schema) tokens += estimateTokens(JSON.stringify(prompt.json.schema));
  for (const message of prompt.messages) {
    tokens += TOKENS_PER_TURN + estimateTokens(message.text);
    for (const call of message.toolCalls ?? []) tokens += estimateTokens(call.name + call.arguments);
  }
  for (const tool of prompt.tools) tokens += estimateTokens(toolText(tool));
  return tokens;
}

/** The estimate can be this much too high for plain English. */
const OVERESTIMATE = 1.5;

/** Whether a prompt of about `tokens` is over `limit` by any tokenizer. */
export function clearlyExceeds(prompt: Prompt, tokens: number, limit: number): boolean {
  if (tokens > limit * OVERESTIMATE) return true;
  // A word is at least a token, and with its space at least two bytes.
  if (tokens * (BYTES_PER_TOKEN / 2) <= limit) return false;
  let words = 0;
  for (const { text } of prompt.messages) {
    let wasBlank = true;
    for (let index = 0; index < text.length; index++) {
      const isBlank = text.charCodeAt(index) <= 0x20;
      if (wasBlank && !isBlank) words++;
      wasBlank = isBlank;
    }
  }
  return words > limit;
}

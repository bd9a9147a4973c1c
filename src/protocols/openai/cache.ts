import { crc32 } from "node:zlib";
import type { JsonObject } from "../../core/json.js";
import type { Prompt } from "../../core/prompt.js";
import { BYTES_PER_TOKEN, toolText } from "../../core/tokens.js";
import type { CachePrefix } from "../codec.js";
import { lacks, type ModelFacts } from "../models/facts.js";

const LEAST_TOKENS = 1024;
const STEP_TOKENS = 128;
const STEP_BYTES = STEP_TOKENS * BYTES_PER_TOKEN;
const KEEP_MS = 5 * 60_000;
const LONG_KEEP_MS = 24 * 3_600_000;

/** The prompt in the order in which the model reads it. */
function promptText({ tools, json, turns }: Prompt): string {
  let text = tools.map(toolText).join("") + (json?.schema ? JSON.stringify(json.schema) : "");
  for (const turn of turns) {
    text += `<${turn.role}>${turn.text}`;
    if (turn.toolCalls) for (const call of turn.toolCalls) text += call.name + call.arguments;
  }
  return text;
}

/** OpenAI caches every prompt of 1,024 tokens or more, in steps of 128. */
export function cachePrefixes(
  request: JsonObject,
  prompt: Prompt,
  model: ModelFacts | undefined,
): CachePrefix[] {
  if (lacks(model, "caching")) return [];
  const bytes = Buffer.from(promptText(prompt));
  const keepMs = request.prompt_cache_retention === "24h" ? LONG_KEEP_MS : KEEP_MS;
  const prefixes: CachePrefix[] = [];
  let hash = crc32(model?.snapshot ?? prompt.model);
  for (
    let start = 0, end = LEAST_TOKENS * BYTES_PER_TOKEN;
    end <= bytes.length;
    start = end, end += STEP_BYTES
  ) {
    hash = crc32(bytes.subarray(start, end), hash);
    // The length is part of the key, which leaves a 32-bit hash few others to collide with.
    prefixes.push({ key: (end / STEP_BYTES) * 2 ** 32 + hash, tokens: end / BYTES_PER_TOKEN, keepMs });
  }
  return prefixes;
}

import { crc32 } from "node:zlib";
import type { Prompt } from "../../core/prompt.js";
import { BYTES_PER_TOKEN, toolText } from "../../core/tokens.js";
import type { JsonObject } from "../../support/json.js";
import type { CachePrefix } from "../codec.js";
import { lacks, type ModelFacts } from "../models/facts.js";

const LEAST_TOKENS = 1024;
const STEP_TOKENS = 128;
const STEP_BYTES = STEP_TOKENS * BYTES_PER_TOKEN;
const KEEP_MS = 5 * 60_000;
const LONG_KEEP_MS = 24 * 3_600_000;

/** The prompt in the order in which the model reads it. Its texts are encoded apart, which is quicker than joining them. */
function promptBytes({ tools, json, messages }: Prompt): Buffer {
  const texts = [...tools.map(toolText), json?.schema ? JSON.stringify(json.schema) : ""];
  for (const { role, text, toolCalls = [] } of messages) {
    texts.push(`<${role}>`, text);
    for (const call of toolCalls) texts.push(call.name, call.arguments);
  }
  const bytes = Buffer.allocUnsafe(texts.reduce((size, text) => size + Buffer.byteLength(text), 0));
  let end = 0;
  for (const text of texts) end += bytes.write(text, end);
  return bytes;
}

/** OpenAI caches every prompt of 1,024 tokens or more, in steps of 128. */
export function cachePrefixes(
  request: JsonObject,
  prompt: Prompt,
  model: ModelFacts | undefined,
): CachePrefix[] {
  if (lacks(model, "caching")) return [];
  const bytes = promptBytes(prompt);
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

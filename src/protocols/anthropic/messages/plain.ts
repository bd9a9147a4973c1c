import type { Finish, Part, Usage } from "../../../core/answer.js";
import { isObject, type JsonObject } from "../../../support/json.js";
import type { Decoded } from "../../codec.js";
import { Allowance, scaledUsage } from "../../common/allowance.js";
import { asNumber, asObject, asString, errorMessage, objectsIn } from "../../common/lenient.js";
import { readToolPart } from "../../common/parts.js";
import { jsonPieces, textParts } from "../../common/pieces.js";
import { finishOf, stopOf } from "./blocks.js";
import { citationsIn } from "./citations.js";
import { readHostedBlock } from "./hosted.js";

function partsOf(block: JsonObject, results?: ReadonlyMap<unknown, JsonObject>): Part[] {
  if (block.type === "text") return textParts("text", block.text, citationsIn(block));
  if (block.type === "thinking") return textParts("reasoning", block.thinking);
  if (block.type !== "tool_use") return [readHostedBlock(block, results) ?? []].flat();
  return [readToolPart(block.id, block.name, jsonPieces(block.input))];
}

function usageOf(usage: unknown): Usage | undefined {
  if (!isObject(usage)) return undefined;
  // Unlike OpenAI's, Anthropic's `input_tokens` leaves out what the cache wrote or read.
  const inputs = [usage.input_tokens, usage.cache_creation_input_tokens, usage.cache_read_input_tokens];
  return {
    input: inputs.reduce<number>((sum, count) => sum + (asNumber(count) ?? 0), 0),
    output: asNumber(usage.output_tokens) ?? 0,
    reasoning: asNumber(asObject(usage.output_tokens_details).thinking_tokens) ?? 0,
  };
}

export function decodePlain(body: JsonObject): Decoded {
  const blocks = objectsIn(body.content);
  const results = new Map(blocks.map((block) => [block.tool_use_id, block]));
  const parts = blocks.flatMap((block) => partsOf(block, results));
  return {
    id: asString(body.id),
    model: asString(body.model),
    choices: Array.isArray(body.content)
      ? [{ parts, finish: finishOf(body.stop_reason), finishReason: asString(body.stop_reason) }]
      : [],
    usage: usageOf(body.usage),
    error: errorMessage(body.error),
  };
}

function trimBlock(block: JsonObject, allowance: Allowance): JsonObject | undefined {
  const [part] = partsOf(block);
  if (part?.type === "hosted") return allowance.takeWhole(part) ? block : undefined;
  const kept = allowance.take(part?.pieces.join("") ?? "");
  if (!allowance.isSpent) return block;
  if (!kept) return undefined;
  return block.type === "tool_use"
    ? { ...block, input: {} }
    : { ...block, [block.type as "text" | "thinking"]: kept };
}

export function endPlainEarly(body: JsonObject, finish: Finish, keep: number): JsonObject {
  const blocks = objectsIn(body.content);
  const parts = blocks.flatMap((block) => partsOf(block));
  const allowance = new Allowance(parts, keep);
  const content = allowance.takeEach(blocks, (block) => trimBlock(block, allowance));
  return { ...body, content, ...stopOf(finish), ...scaledUsage(body, "output_tokens", keep) };
}

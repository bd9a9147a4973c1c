import type { Finish, Part, Usage } from "../../../core/answer.js";
import { isObject, type JsonObject } from "../../../support/json.js";
import { finishOf } from "../../anthropic/messages/blocks.js";
import type { Decoded } from "../../codec.js";
import { Allowance } from "../../common/allowance.js";
import { asNumber, asObject, asString, objectsIn } from "../../common/lenient.js";
import { readToolPart } from "../../common/parts.js";
import { jsonPieces, textParts } from "../../common/pieces.js";
import { contentOf, metadataOf, outputOf, stopReasonOf } from "./encode.js";
import { citationsIn, citeLastText, readHostedCall } from "./hosted.js";

const FILTERED: readonly unknown[] = ["content_filtered", "guardrail_intervened"];

/** A call that the client must answer. The provider runs a `server_tool_use` itself. */
export function callIn({ toolUse }: JsonObject): JsonObject | undefined {
  return isObject(toolUse) && toolUse.type !== "server_tool_use" ? toolUse : undefined;
}

export function reasoningIn({ reasoningContent }: JsonObject): JsonObject {
  return asObject(asObject(reasoningContent).reasoningText);
}

function partsOf(block: JsonObject, blocks: readonly JsonObject[] = []): Part[] {
  const call = callIn(block);
  if (call) return [readToolPart(call.toolUseId, call.name, jsonPieces(call.input))];
  if (block.toolUse) return [readHostedCall(asObject(block.toolUse), blocks)];
  if (block.reasoningContent) return textParts("reasoning", reasoningIn(block).text);
  const texts = block.citationsContent ? objectsIn(asObject(block.citationsContent).content) : [block];
  return texts.flatMap(({ text }) => textParts("text", text, citationsIn(block)));
}

function allParts(blocks: readonly JsonObject[]): Part[] {
  const parts: Part[] = [];
  for (const block of blocks) {
    const own = partsOf(block, blocks);
    if (own.length === 0 && block.citationsContent) citeLastText(parts, citationsIn(block));
    parts.push(...own);
  }
  return parts;
}

function usageOf(usage: unknown): Usage | undefined {
  if (!isObject(usage)) return undefined;
  const cacheRead = asNumber(usage.cacheReadInputTokens);
  const cacheWrite = asNumber(usage.cacheWriteInputTokens);
  const input = (asNumber(usage.inputTokens) ?? 0) + (cacheRead ?? 0) + (cacheWrite ?? 0);
  return { input, cacheRead, cacheWrite, output: asNumber(usage.outputTokens) ?? 0, reasoning: 0 };
}

/** A response names neither itself nor its model. */
export function decodePlain(body: JsonObject): Decoded {
  const finishReason = asString(body.stopReason);
  const finish = FILTERED.includes(finishReason) ? "content_filter" : finishOf(finishReason);
  return {
    choices: body.output ? [{ parts: allParts(contentOf(body)), finish, finishReason }] : [],
    usage: usageOf(body.usage),
    error: body.output ? undefined : asString(body.message),
  };
}

function trimBlock(block: JsonObject, allowance: Allowance): JsonObject | undefined {
  const text = allowance.take(
    partsOf(block)
      .flatMap(({ pieces }) => pieces)
      .join(""),
  );
  if (!allowance.isSpent) return block;
  if (!text || (block.toolUse && !callIn(block))) return undefined;
  if (block.toolUse) return { toolUse: { ...asObject(block.toolUse), input: {} } };
  return block.reasoningContent
    ? { reasoningContent: { reasoningText: { ...reasoningIn(block), text } } }
    : { text };
}

export function endPlainEarly(body: JsonObject, finish: Finish, keep: number): JsonObject {
  const blocks = contentOf(body);
  const allowance = new Allowance(allParts(blocks), keep);
  const content = allowance.takeEach(blocks, (block) => trimBlock(block, allowance));
  const usage = usageOf(body.usage);
  return {
    ...body,
    ...(usage && metadataOf({ ...usage, output: Math.ceil(usage.output * keep) })),
    output: outputOf(content),
    stopReason: stopReasonOf(finish),
  };
}

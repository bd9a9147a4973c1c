import type { Citation, Finish, Part, Usage } from "../../core/answer.js";
import { isObject, type JsonObject } from "../../support/json.js";
import { stringifyExact } from "../../support/json-text.js";
import type { Decoded, DecodedChoice } from "../codec.js";
import { Allowance } from "../common/allowance.js";
import { asNumber, asObject, asString, errorMessage, objectsIn } from "../common/lenient.js";
import { textParts } from "../common/pieces.js";
import { blocked, contentOf, endingOf, textTokens } from "./body.js";
import { readCitations, readCode, readLookups } from "./hosted.js";
import { readInline } from "./media.js";

const FILTERED = /SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII|MODEL_ARMOR/;

export const partsIn = (candidate: JsonObject): JsonObject[] => objectsIn(asObject(candidate.content).parts);

export function decodePart(part: JsonObject, next?: JsonObject, citations?: readonly Citation[]): Part[] {
  const { text, thought, functionCall, executableCode, inlineData } = part;
  if (executableCode) return [readCode(part, next)];
  if (inlineData) return readInline(inlineData);
  const { id, name, args = {} } = asObject(functionCall);
  if (typeof name !== "string") return textParts(thought ? "reasoning" : "text", text, citations);
  return [{ type: "tool", id: asString(id) ?? "", name, pieces: [stringifyExact(args)] }];
}

/** A turn that calls tools ends with `STOP` like any other. */
function finishOf(reason: string | undefined, parts: readonly Part[]): Finish | undefined {
  if (!reason) return undefined;
  if (reason === "MAX_TOKENS") return "length";
  if (FILTERED.test(reason)) return "content_filter";
  return parts.some(({ type }) => type === "tool") ? "tool_calls" : "stop";
}

function decodeCandidate(candidate: JsonObject): DecodedChoice {
  const own = partsIn(candidate);
  const citations = readCitations(candidate, own);
  const parts = own.flatMap((part, index) => decodePart(part, own[index + 1], citations[index]));
  const said = parts.findIndex(({ type }) => type !== "reasoning");
  parts.splice(said < 0 ? parts.length : said, 0, ...readLookups(candidate));
  const finishReason = asString(candidate.finishReason);
  return { parts, finish: finishOf(finishReason, parts), finishReason };
}

function decodeUsage(usage: unknown): Usage | undefined {
  const {
    promptTokenCount: input,
    candidatesTokenCount,
    thoughtsTokenCount,
    cachedContentTokenCount,
  } = asObject(usage);
  if (typeof input !== "number") return undefined;
  const reasoning = asNumber(thoughtsTokenCount) ?? 0;
  return {
    input,
    output: (asNumber(candidatesTokenCount) ?? 0) + reasoning,
    reasoning,
    cacheRead: asNumber(cachedContentTokenCount),
  };
}

export function blockReasonOf(body: JsonObject): string | undefined {
  return asString(asObject(body.promptFeedback).blockReason);
}

export function decodePlain(body: JsonObject): Decoded {
  const finishReason = blockReasonOf(body);
  return {
    id: asString(body.responseId),
    model: asString(body.modelVersion),
    choices: finishReason
      ? [{ parts: [], finish: "content_filter", finishReason }]
      : objectsIn(body.candidates).map(decodeCandidate),
    usage: decodeUsage(body.usageMetadata),
    error: errorMessage(body.error),
  };
}

/** A usage whose answer has only `said` tokens. */
export function withOutput(usage: JsonObject, said: number): JsonObject {
  const lost = (asNumber(usage.candidatesTokenCount) ?? 0) - said;
  return {
    ...usage,
    candidatesTokenCount: said || undefined,
    totalTokenCount: (asNumber(usage.totalTokenCount) ?? lost) - lost,
    candidatesTokensDetails: usage.candidatesTokensDetails && said ? textTokens(said) : undefined,
  };
}

function trimCandidate(candidate: JsonObject, finish: Finish, keep: number): JsonObject {
  const allowance = new Allowance(
    partsIn(candidate).flatMap((part) => decodePart(part)),
    keep,
  );
  const parts = allowance.takeEach(partsIn(candidate), (part) => {
    const text = allowance.take(decodePart(part)[0]?.pieces.join("") ?? "");
    if (!allowance.isSpent) return part;
    return text && part.text ? { ...part, text } : undefined;
  });
  const content = contentOf(parts);
  return {
    ...candidate,
    content,
    finishMessage: undefined,
    ...(allowance.isSpent && { groundingMetadata: undefined }),
    ...endingOf(finish),
  };
}

export function endPlainEarly(body: JsonObject, finish: Finish, keep: number): JsonObject {
  const usage = body.usageMetadata;
  const ended = {
    ...body,
    candidates: objectsIn(body.candidates).map((candidate) => trimCandidate(candidate, finish, keep)),
    usageMetadata: isObject(usage)
      ? withOutput(usage, Math.ceil((asNumber(usage.candidatesTokenCount) ?? 0) * keep))
      : undefined,
  };
  return finish === "content_filter" && keep === 0 ? blocked(ended) : ended;
}

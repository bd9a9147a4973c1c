import type { Answer, Choice, Finish, Part, TextPart, Usage } from "../../core/answer.js";
import type { JsonObject } from "../../support/json.js";
import { stringifyExact } from "../../support/json-text.js";
import { parseObject } from "../common/lenient.js";
import { signatureFor } from "../common/parts.js";
import { Pieces } from "../common/pieces.js";
import { isoTime } from "../common/time.js";
import { codeParts, groundingOf } from "./hosted.js";

import { type BodyContext, inlinePart } from "./media.js";
import { resolvedModel, versionOf } from "./model-version.js";

/** The two services that speak this format. Their answers differ in a few fields. */
export type Service = "gemini" | "vertex";

const AVERAGE_LOGPROB = -0.25;
const BLOCKED_RATINGS = [{ category: "HARM_CATEGORY_DANGEROUS_CONTENT", probability: "HIGH", blocked: true }];

/** The fields that end a candidate. */
export function endingOf(finish: Finish): JsonObject {
  if (finish === "content_filter") return { finishReason: "SAFETY", safetyRatings: BLOCKED_RATINGS };
  return { finishReason: finish === "length" ? "MAX_TOKENS" : "STOP" };
}

/** A response whose prompt was blocked. It has no candidates at all. */
export function blocked({ candidates, ...rest }: JsonObject): JsonObject {
  return { promptFeedback: { blockReason: "SAFETY", safetyRatings: BLOCKED_RATINGS }, ...rest };
}

export function contentOf(parts: readonly JsonObject[]): JsonObject {
  return { parts: parts.length > 0 ? parts : undefined, role: "model" };
}

export const textTokens = (tokenCount: number): JsonObject[] => [{ modality: "TEXT", tokenCount }];

/** As in all protobuf JSON, a count of zero is left out. */
export function usageOf(
  { input, output, reasoning, cacheRead }: Usage,
  service: Service,
  model = "",
): JsonObject {
  const said = output - reasoning || undefined;
  const isVertex = service === "vertex";
  return {
    promptTokenCount: input,
    candidatesTokenCount: said,
    totalTokenCount: input + output,
    cachedContentTokenCount: cacheRead || undefined,
    trafficType: isVertex ? "ON_DEMAND" : undefined,
    promptTokensDetails: textTokens(input),
    cacheTokensDetails: cacheRead ? textTokens(cacheRead) : undefined,
    candidatesTokensDetails: (isVertex || versionOf(model) < 2.5) && said ? textTokens(said) : undefined,
    thoughtsTokenCount: reasoning || undefined,
    serviceTier: isVertex ? undefined : "standard",
  };
}

/** A call's arguments are an object, so a call whose JSON is broken cannot be sent. */
function partsOf(part: Part, hasIds: boolean, variant: number, context: BodyContext): JsonObject[] {
  switch (part.type) {
    case "reasoning":
      return part.pieces.length > 0 ? [{ text: new Pieces(part.pieces), thought: true }] : [];
    case "hosted":
      return codeParts(part);
    case "image":
    case "audio":
      return [inlinePart(part, variant, context)];
    case "tool": {
      const args = parseObject(part.pieces.join(""));
      return args ? [{ functionCall: { name: part.name, args, id: hasIds ? part.id : undefined } }] : [];
    }
    default:
      return part.pieces.length > 0 ? [{ text: new Pieces(part.pieces) }] : [];
  }
}

function candidateOf(
  choice: Choice,
  index: number,
  { id, model }: Answer,
  service: Service,
  context: BodyContext,
): JsonObject {
  const version = versionOf(model);
  const isGemini = service === "gemini";
  const parts: JsonObject[] = [];
  const cited: (TextPart | undefined)[] = [];
  for (const part of choice.parts) {
    if (part.type === "text" && part.citations) cited[parts.length] = part;
    parts.push(...partsOf(part, version >= 3, index, context));
  }
  const isGrounded = cited.length > 0 || choice.parts.some(({ type }) => type === "hosted");
  const calls = parts.filter(({ functionCall }) => functionCall);
  const isWhole = choice.finish === "stop" || choice.finish === "tool_calls";
  const signed = calls[0] ?? (version >= 3 && isWhole ? parts.at(-1) : undefined);
  if (signed && version >= 2.5) signed.thoughtSignature = signatureFor(id, index);
  const isMalformed = isWhole && calls.length < choice.parts.filter(({ type }) => type === "tool").length;
  return {
    content: contentOf(parts),
    ...(isMalformed ? { finishReason: "MALFORMED_FUNCTION_CALL" } : endingOf(choice.finish)),
    avgLogprobs: version < (isGemini ? 2.5 : 3) && isWhole ? AVERAGE_LOGPROB : undefined,
    index: isGemini ? index : index || undefined,
    finishMessage: isGemini && calls.length > 0 && isWhole ? "Model generated function call(s)." : undefined,
    ...(isGrounded && groundingOf(choice.parts, cited)),
  };
}

export function bodyOf(answer: Answer, service: Service, context: BodyContext = { request: {} }): JsonObject {
  const { id, model, created, choices, usage } = answer;
  const body = {
    candidates: choices.map((choice, index) => candidateOf(choice, index, answer, service, context)),
    usageMetadata: usageOf(usage, service, model),
    modelVersion: resolvedModel(model),
    createTime: service === "vertex" ? isoTime(created) : undefined,
    responseId: id,
  };
  const [first] = choices;
  const isBlocked = first?.finish === "content_filter" && first.parts.every(({ pieces }) => !pieces.join(""));
  return isBlocked ? blocked(body) : body;
}

/** Google indents its plain bodies. */
export function formatBody(body: JsonObject): string {
  return `${stringifyExact(body, 2)}\n`;
}

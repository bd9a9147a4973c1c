import type { Answer, Finish, Part, Usage } from "../../../core/answer.js";
import type { StreamEvent } from "../../../core/framing.js";
import { PADDING } from "../../../framing/eventstream.js";
import { isObject, type JsonObject } from "../../../support/json.js";
import { stringifyExact } from "../../../support/json-text.js";
import { STOP_REASONS } from "../../anthropic/messages/blocks.js";
import type { EncodedEvent } from "../../codec.js";
import { bareEvent, deltaWriter, fieldsJson } from "../../common/events.js";
import { asArray, asObject, objectsIn } from "../../common/lenient.js";
import { signatureFor } from "../../common/parts.js";
import { deltasOf, InputPieces, Pieces, wholeText } from "../../common/pieces.js";
import { latencyFor } from "../latency.js";
import { hostedBlocks, textBlocks } from "./hosted.js";

export function stopReasonOf(finish: Finish, request: JsonObject = {}): string {
  if (finish !== "content_filter") return STOP_REASONS[finish];
  return request.guardrailConfig ? "guardrail_intervened" : "content_filtered";
}

function blocksOf(part: Part, id: string, index: number, request: JsonObject): JsonObject[] {
  switch (part.type) {
    case "tool":
      return [{ toolUse: { input: new InputPieces(part.pieces), name: part.name, toolUseId: part.id } }];
    case "hosted":
      return hostedBlocks(part, request);
    case "reasoning": {
      const reasoningText = { signature: signatureFor(id, index), text: new Pieces(part.pieces) };
      return [{ reasoningContent: { reasoningText } }];
    }
    case "text":
    case "refusal":
      return textBlocks(part, request);
    default:
      return [];
  }
}

/** Like Anthropic's, `inputTokens` leaves out what the cache read or wrote. The total has it. */
export function metadataOf({ input, output, cacheRead, cacheWrite }: Usage): JsonObject {
  return {
    metrics: { latencyMs: latencyFor(output) },
    usage: {
      cacheReadInputTokenCount: cacheRead ?? 0,
      cacheReadInputTokens: cacheRead ?? 0,
      cacheWriteInputTokenCount: cacheWrite ?? 0,
      cacheWriteInputTokens: cacheWrite ?? 0,
      inputTokens: input - (cacheRead ?? 0) - (cacheWrite ?? 0),
      outputTokens: output,
      serverToolUsage: {},
      totalTokens: input + output,
    },
  };
}

export function outputOf(content: readonly JsonObject[]): JsonObject {
  return { message: { content, role: "assistant" } };
}

export function contentOf(body: JsonObject): JsonObject[] {
  return objectsIn(asObject(asObject(body.output).message).content);
}

/** A refusal is text that was filtered. The format has one choice. */
export function bodyOf({ id, choices, usage }: Answer, request: JsonObject): JsonObject {
  const { parts = [], finish = "stop", stopSequence } = choices[0] ?? {};
  const refuses = finish === "stop" && parts.some((part) => part.type === "refusal");
  const isAtSequence = finish === "stop" && !refuses && stopSequence !== undefined;
  const { metrics, ...rest } = metadataOf(usage);
  return {
    metrics,
    output: outputOf(parts.flatMap((part, index) => blocksOf(part, id, index, request))),
    stopReason: isAtSequence ? "stop_sequence" : stopReasonOf(refuses ? "content_filter" : finish, request),
    ...rest,
  };
}

export function converseEvent(event: string, fields: JsonObject): StreamEvent {
  return { event, data: JSON.stringify({ ...fields, ...PADDING }) };
}

export const MESSAGE_START = converseEvent("messageStart", { role: "assistant" });

interface BlockScript {
  /** Text and reasoning have no start event. */
  readonly start?: JsonObject;
  /** Deltas that deliver no output, before and after those that do. */
  readonly first?: readonly JsonObject[];
  readonly last?: readonly JsonObject[];
  /** The fields of an output delta, from the outside in. */
  readonly path?: readonly string[];
  readonly output?: unknown;
}

function scriptOf({
  text,
  toolUse,
  toolResult,
  reasoningContent,
  citationsContent,
}: JsonObject): BlockScript {
  if (isObject(toolUse)) {
    const { input, ...start } = toolUse;
    const output = input instanceof Pieces ? input : stringifyExact(input);
    return { start: { toolUse: start }, path: ["toolUse", "input"], output };
  }
  if (isObject(toolResult)) {
    const { content, ...start } = toolResult;
    return { start: { toolResult: start }, first: [{ toolResult: content }] };
  }
  if (isObject(reasoningContent)) {
    if (!reasoningContent.reasoningText) return { first: [{ reasoningContent }] };
    const { text: output, signature } = asObject(reasoningContent.reasoningText);
    const last = signature ? [{ reasoningContent: { signature } }] : [];
    return { path: ["reasoningContent", "text"], output, last };
  }
  if (!isObject(citationsContent)) return { path: ["text"], output: text };
  return {
    first: asArray(citationsContent.citations).map((citation) => ({ citation })),
    path: ["text"],
    output: objectsIn(citationsContent.content)
      .map((cited) => wholeText(cited.text))
      .join(""),
  };
}

export function* streamConverse(body: JsonObject): Generator<EncodedEvent> {
  const { output: _content, stopReason, additionalModelResponseFields, ...metadata } = body;
  yield bareEvent(MESSAGE_START);
  for (const [contentBlockIndex, block] of contentOf(body).entries()) {
    const { start, first = [], last = [], path = [], output } = scriptOf(block);
    const event = (name: string, fields?: JsonObject): EncodedEvent =>
      bareEvent(converseEvent(name, { contentBlockIndex, ...fields }));
    if (start) yield event("contentBlockStart", { start });
    for (const delta of first) yield event("contentBlockDelta", { delta });
    const before = `{"contentBlockIndex":${contentBlockIndex},"delta":${path.map((name) => `{"${name}":`).join("")}`;
    const after = `${"}".repeat(path.length)},${fieldsJson(PADDING)}}`;
    const write = deltaWriter(before, after, "contentBlockDelta");
    for (const piece of deltasOf(output)) yield write(piece);
    for (const delta of last) yield event("contentBlockDelta", { delta });
    yield event("contentBlockStop");
  }
  yield bareEvent(converseEvent("messageStop", { additionalModelResponseFields, stopReason }));
  yield bareEvent(converseEvent("metadata", metadata));
}

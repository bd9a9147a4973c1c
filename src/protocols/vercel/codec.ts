// The AI SDK's own results and stream parts, which its gateway sends as they are.
import type { Answer, Part, Usage } from "../../core/answer.js";
import type { JsonObject } from "../../support/json.js";
import type { Decoded } from "../codec.js";
import { SLOT } from "../common/events.js";
import { asNumber, asObject, asString, errorMessage, objectsIn } from "../common/lenient.js";
import { readToolPart } from "../common/parts.js";
import { Pieces, textParts } from "../common/pieces.js";
import {
  type Draft,
  type EventPattern,
  finishNamed,
  listIn,
  scriptedCodec,
} from "../common/scripted-codec.js";
import { authorByRole } from "../conversation-layout.js";
import { checkShape, readPrompt } from "./request.js";

const FINISHES = {
  stop: "stop",
  length: "length",
  tool_calls: "tool-calls",
  content_filter: "content-filter",
};

function contentOf(part: Part): JsonObject[] {
  const text = new Pieces(part.pieces);
  if (part.type === "tool")
    return [{ type: "tool-call", toolCallId: part.id, toolName: part.name, input: text }];
  return part.type === "hosted" ? [] : [{ type: part.type === "reasoning" ? part.type : "text", text }];
}

/** AI SDK 5 calls `/v1/ai`, and has a plain word for the finish and plain counts. */
function bodyOf({ id, model, choices, usage }: Answer, { version }: JsonObject): JsonObject {
  const { parts = [], finish = "stop" } = choices[0] ?? {};
  const { input, output, reasoning, cacheRead = 0 } = usage;
  const ending =
    version === "v1"
      ? {
          finishReason: FINISHES[finish],
          usage: {
            inputTokens: input,
            outputTokens: output,
            totalTokens: input + output,
            reasoningTokens: reasoning,
          },
        }
      : {
          finishReason: { unified: FINISHES[finish], raw: finish },
          usage: {
            inputTokens: { total: input, noCache: input - cacheRead, cacheRead },
            outputTokens: { total: output, text: output - reasoning, reasoning },
          },
        };
  const gateway = { generationId: `gen_${id}`, routing: { originalModelId: model } };
  return { content: parts.flatMap(contentOf), ...ending, providerMetadata: { gateway }, warnings: [] };
}

function partsOf({ type, text, toolCallId, toolName, input, providerExecuted }: JsonObject): Part[] {
  if (type === "text" || type === "reasoning") return textParts(type, text);
  return type === "tool-call" && !providerExecuted ? [readToolPart(toolCallId, toolName, input)] : [];
}

function usageOf({ inputTokens, outputTokens, reasoningTokens }: JsonObject): Usage | undefined {
  const [input = 0, output] = [inputTokens, outputTokens].map((count) =>
    asNumber(asObject(count).total ?? count),
  );
  const reasoning = asNumber(asObject(outputTokens).reasoning ?? reasoningTokens) ?? 0;
  return output === undefined ? undefined : { input, output, reasoning };
}

function decodePlain(body: JsonObject): Decoded {
  const finishReason = asString(asObject(body.finishReason).unified ?? body.finishReason);
  const parts = objectsIn(body.content).flatMap(partsOf);
  const { generationId, routing } = asObject(asObject(body.providerMetadata).gateway);
  return {
    id: asString(generationId)?.replace(/^gen_/, ""),
    model: asString(asObject(routing).originalModelId),
    choices: body.content ? [{ parts, finish: finishNamed(FINISHES, finishReason), finishReason }] : [],
    usage: usageOf(asObject(body.usage)),
    error: errorMessage(body.error),
  };
}

function* steps(body: JsonObject): Generator<EventPattern> {
  yield [{ type: "stream-start", warnings: body.warnings ?? [] }];
  for (const [index, part] of objectsIn(body.content).entries()) {
    const { type, text, input, toolCallId, toolName, providerExecuted, providerMetadata } = part;
    const [kind, id] = type === "tool-call" ? ["tool-input", toolCallId] : [type, String(index)];
    if (kind === "text" || kind === "reasoning" || kind === "tool-input") {
      yield [{ type: `${kind}-start`, id, toolName, providerExecuted }];
      yield [{ type: `${kind}-delta`, id, delta: SLOT }, text ?? input];
      yield [{ type: `${kind}-end`, id, providerMetadata }];
    }
    if (kind !== "text" && kind !== "reasoning") yield [part];
  }
}

const BLOCK_EVENT = /^(text|reasoning|tool-input)-(start|delta|end)$/;
const WHOLE_PARTS: readonly unknown[] = [
  "tool-call",
  "tool-result",
  "tool-approval-request",
  "file",
  "source",
];

function absorb(draft: Draft, event: JsonObject): void {
  const { type, id, delta, ...fields } = event;
  const content = listIn(draft.body, "content");
  const [, kind, stage] = BLOCK_EVENT.exec(asString(type) ?? "") ?? [];
  if (stage === "start")
    content.push(kind === "tool-input" ? { type: "tool-call", toolCallId: id } : { type: kind, text: "" });
  const isCall = kind === "tool-input" || type === "tool-call";
  const part = content.findLast((own) =>
    isCall ? own.toolCallId === (id ?? fields.toolCallId) : own.type === kind,
  );
  if (part && (kind || isCall)) {
    Object.assign(part, fields);
    draft.say(part, isCall ? "input" : "text", delta, kind === "reasoning");
    if (kind) draft.unclosed = stage === "end" ? undefined : { type: `${kind}-end`, id };
  } else if (WHOLE_PARTS.includes(type)) content.push(event);
  else if (type === "stream-start" || type === "finish") Object.assign(draft.body, fields);
  else if (type === "error") draft.error = errorMessage(fields.error);
  draft.isWhole = type === "finish";
}

export const aiSdkCodec = scriptedCodec({
  format: "ai_sdk",
  conversation: {
    messages: "prompt",
    system: [],
    tools: ["tools"],
    clientIds: [],
    // The body repeats the request's headers, with the SDK's version in them.
    incidental: ["headers"],
    streamOptions: ["query.ai-language-model-streaming", "includeRawChunks"],
    signed: ["signature", "thoughtSignature", "reasoningEncryptedContent"],
    authorOf: authorByRole,
    answeredCall: (item) => (item.type === "tool-result" ? item.toolCallId : undefined),
  },
  usualFirstOutput: 3,
  callIdPrefix: "call_",
  carriesReasoning: () => true,
  validate: (request) => checkShape(request),
  readPrompt,
  bodyOf,
  decodePlain,
  steps,
  lastEvent: ({ finishReason, usage, providerMetadata }) => ({
    type: "finish",
    finishReason,
    usage,
    providerMetadata,
  }),
  failureEvent: ({ message, errorType = "internal_server_error" }) => ({
    type: "error",
    error: { type: errorType, message },
  }),
  absorb,
});

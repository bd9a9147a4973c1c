import type { Answer, Choice, Finish, Part, Usage } from "../../../core/answer.js";
import type { JsonObject } from "../../../core/json.js";
import type { CodecContext, EncodedEvent } from "../../codec.js";
import { bareEvent, deltaWriter } from "../../common/events.js";
import { asArray, asObject, objectsIn } from "../../common/lenient.js";
import { deltasOf, Pieces } from "../../common/pieces.js";
import type { Dialect } from "../../dialect.js";
import { chunkEvent } from "../chunks/encode.js";
import type { Envelope } from "../chunks/format.js";
import { logprobsOf, type TokenLogprob } from "../logprobs.js";
import { callFields, flattenContent, TEXT_FIELDS } from "./plain.js";

export function usageOf({ input, output, reasoning, cacheRead = 0 }: Usage): JsonObject {
  return {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: { cached_tokens: cacheRead, audio_tokens: 0 },
    completion_tokens_details: {
      reasoning_tokens: reasoning,
      audio_tokens: 0,
      accepted_prediction_tokens: 0,
      rejected_prediction_tokens: 0,
    },
  };
}

/** A message has one field for all its parts of a type. */
function gather(parts: readonly Part[], type: Part["type"]): Pieces | undefined {
  let pieces: readonly string[] | undefined;
  for (const part of parts) if (part.type === type) pieces = pieces?.concat(part.pieces) ?? part.pieces;
  return pieces && new Pieces(pieces);
}

function messageOf({ parts }: Choice, dialect: Dialect): JsonObject {
  const calls = parts
    .filter((part) => part.type === "tool")
    .map(({ id, name, pieces, kind }) =>
      kind === "freeform"
        ? { id, type: "custom", custom: { name, input: new Pieces(pieces) } }
        : { id, type: "function", function: { name, arguments: new Pieces(pieces) } },
    );
  const refusal = gather(parts, "refusal") ?? null;
  return {
    role: "assistant",
    content: gather(parts, "text") ?? (refusal || calls.length > 0 ? null : ""),
    [dialect.chatReasoningField]: dialect.chatReasoning ? gather(parts, "reasoning") : undefined,
    tool_calls: calls.length > 0 ? calls : undefined,
    refusal,
    annotations: [],
  };
}

function choiceLogprobs({ parts }: Choice, { logprobs, top_logprobs }: JsonObject): JsonObject | null {
  if (logprobs !== true) return null;
  const of = (type: Part["type"]): TokenLogprob[] | null => {
    const pieces = gather(parts, type);
    return pieces ? logprobsOf(pieces.list, top_logprobs) : null;
  };
  return { content: of("text"), refusal: of("refusal") };
}

export function bodyOf(answer: Answer, { dialect, request }: CodecContext): JsonObject {
  return {
    id: `chatcmpl-${answer.id}`,
    object: "chat.completion",
    created: answer.created,
    model: answer.model,
    choices: answer.choices.map((choice, index) => ({
      index,
      message: messageOf(choice, dialect),
      logprobs: choiceLogprobs(choice, request),
      finish_reason: choice.finish,
    })),
    usage: usageOf(answer.usage),
    service_tier: "default",
    system_fingerprint: null,
  };
}

function openingDelta({ content, refusal }: JsonObject): JsonObject {
  if (content != null) return { role: "assistant", content: "", refusal: null };
  return { role: "assistant", content: null, refusal: refusal == null ? undefined : "" };
}

export function* choiceEvents(
  choice: JsonObject,
  envelope: Envelope,
  extras: string,
): Generator<EncodedEvent> {
  const { index, message: whole, logprobs = null, finish_reason, ...choiceExtras } = choice;
  const message = flattenContent(asObject(whole));
  const place = `"index":${index},"delta":`;
  const before = `${envelope.open}{${envelope.deltaFields}${place}`;
  const after = `,"logprobs":null,"finish_reason":null}${envelope.close}`;
  const chunk = (delta: JsonObject): EncodedEvent =>
    bareEvent({ data: `${envelope.open}{${place}${JSON.stringify(delta)}${after}` });
  // Our own logprobs are one to a delta. A recording is cut up anew, so its logprobs go at the end.
  const perDelta =
    logprobs && (message.content ?? message.refusal) instanceof Pieces ? asObject(logprobs) : undefined;

  yield chunk(openingDelta(message));
  for (const field of TEXT_FIELDS) {
    const pieces = deltasOf(message[field]);
    if (pieces.length === 0) continue;
    const open = `${before}{"${field}":`;
    const delta = deltaWriter(open, `}${after}`);
    const entries = asArray(perDelta?.[field]);
    let position = 0;
    for (const piece of pieces) {
      const entry = entries[position++];
      const own = entry && JSON.stringify({ content: null, refusal: null, [field]: [entry] });
      yield (own ? deltaWriter(open, `},"logprobs":${own},"finish_reason":null}${envelope.close}`) : delta)(
        piece,
      );
    }
  }
  for (const [position, call] of objectsIn(message.tool_calls).entries()) {
    const [holder, field] = callFields(call);
    const target = asObject(call[holder]);
    const opening = call[holder] ? { ...call, [holder]: { ...target, [field]: "" } } : call;
    yield chunk({ tool_calls: [Object.assign({ index: position, ...opening }, { index: position })] });
    const open = `${before}{"tool_calls":[{"index":${position},"${holder}":{"${field}":`;
    const delta = deltaWriter(open, `}}]}${after}`);
    for (const piece of deltasOf(target[field])) yield delta(piece);
  }
  const rest = Object.entries(message).filter(isUnsent);
  if (rest.length > 0) yield chunk(Object.fromEntries(rest));
  yield bareEvent(
    chunkEvent(
      envelope,
      { index, delta: {}, logprobs: perDelta ? null : logprobs, finish_reason, ...choiceExtras },
      extras,
    ),
  );
}

const STREAMED = new Set<string>(["role", "tool_calls", ...TEXT_FIELDS]);

/** Whether a field of a message, such as `annotations`, has content that no other chunk carries. */
function isUnsent([field, value]: [string, unknown]): boolean {
  return !STREAMED.has(field) && value != null && !(Array.isArray(value) && value.length === 0);
}

export function finishingChoices(index: number, finish: Finish, hasStarted: boolean): JsonObject[] {
  const last = { index, delta: {}, logprobs: null, finish_reason: finish };
  return hasStarted ? [last] : [{ ...last, delta: openingDelta({ content: "" }), finish_reason: null }, last];
}

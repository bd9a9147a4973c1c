import type { Answer, Choice, Finish, Part, Usage } from "../../../core/answer.js";
import { estimateTokens } from "../../../core/tokens.js";
import type { JsonObject } from "../../../support/json.js";
import type { CodecContext, EncodedEvent } from "../../codec.js";
import { SLOT } from "../../common/events.js";
import { answerValues, withExtraFields } from "../../common/extra-fields.js";
import { asArray, asObject, objectsIn } from "../../common/lenient.js";
import { deltasOf, Pieces, wholeText } from "../../common/pieces.js";
import type { Dialect } from "../../dialect.js";
import type { ChoiceWriter } from "../chunks/format.js";
import { logprobsOf, type TokenLogprob } from "../logprobs.js";
import { audioDeltas, mediaFields } from "./media.js";
import { callFields, flattenContent, TEXT_FIELDS } from "./plain.js";
import { isStreamedDetail, reasoningDelta, withReasoning } from "./reasoning.js";
import { chatAnnotations, sourceValues } from "./search.js";

function usageOf({ input, output, reasoning, cacheRead = 0 }: Usage): JsonObject {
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

function messageOf({ parts }: Choice, answer: Answer, { dialect, request }: CodecContext): JsonObject {
  const calls = parts
    .filter((part) => part.type === "tool")
    .map(({ id, name, pieces, kind }) =>
      kind === "freeform"
        ? { id, type: "custom", custom: { name, input: new Pieces(pieces) } }
        : { id, type: "function", function: { name, arguments: new Pieces(pieces) } },
    );
  const refusal = gather(parts, "refusal") ?? null;
  const media = request.modalities ? mediaFields(parts, answer, request) : undefined;
  const message = {
    role: "assistant",
    content: gather(parts, "text") ?? (refusal || calls.length > 0 || media?.audio ? null : ""),
    tool_calls: calls.length > 0 ? calls : undefined,
    refusal,
    ...media,
    annotations: chatAnnotations(parts),
  };
  const reasoning = dialect.chatReasoning && gather(parts, "reasoning");
  return reasoning ? withReasoning(message, reasoning, dialect, answer.id) : message;
}

function choiceLogprobs({ parts }: Choice, { logprobs, top_logprobs }: JsonObject): JsonObject | null {
  if (logprobs !== true) return null;
  const of = (type: Part["type"]): TokenLogprob[] | null => {
    const pieces = gather(parts, type);
    return pieces ? logprobsOf(pieces.list, top_logprobs) : null;
  };
  return { content: of("text"), refusal: of("refusal") };
}

export function bodyOf(answer: Answer, context: CodecContext): JsonObject {
  const { dialect, request } = context;
  const body = {
    id: `chatcmpl-${answer.id}`,
    object: "chat.completion",
    created: answer.created,
    model: answer.model,
    choices: answer.choices.map((choice, index) => ({
      index,
      message: messageOf(choice, answer, context),
      logprobs: choiceLogprobs(choice, request),
      finish_reason: choice.finish,
    })),
    usage: usageOf(answer.usage),
    service_tier: "default",
    system_fingerprint: null,
  };
  return withExtraFields(body, dialect.chatFields, () => ({
    ...answerValues(answer.id, answer.usage),
    ...sourceValues(answer),
  }));
}

function openingDelta({ content, refusal }: JsonObject): JsonObject {
  if (content != null) return { role: "assistant", content: "", refusal: null };
  return { role: "assistant", content: null, refusal: refusal == null ? undefined : "" };
}

export function* choiceEvents(
  choice: JsonObject,
  writer: ChoiceWriter,
  dialect: Dialect,
): Generator<EncodedEvent> {
  const { index, message: whole, logprobs = null, finish_reason, ...choiceExtras } = choice;
  const message = flattenContent(asObject(whole));
  const holding = (delta: JsonObject, own: JsonObject | null = null): JsonObject => ({
    index,
    delta,
    logprobs: own,
    finish_reason: null,
  });
  // Our own logprobs are one to a delta. A recording is cut up anew, so its logprobs go at the end.
  const perDelta =
    logprobs && (message.content ?? message.refusal) instanceof Pieces ? asObject(logprobs) : undefined;

  yield writer.chunk(holding(openingDelta(message)));
  for (const field of TEXT_FIELDS) {
    const pieces = deltasOf(message[field]);
    if (pieces.length === 0) continue;
    const slotted = field.startsWith("reasoning")
      ? reasoningDelta(field, message, dialect)
      : { [field]: SLOT };
    const delta = writer.deltas(holding(slotted));
    const entries = asArray(perDelta?.[field]);
    let position = 0;
    for (const piece of pieces) {
      const entry = entries[position++];
      const own = entry ? { content: null, refusal: null, [field]: [entry] } : undefined;
      yield (own ? writer.deltas(holding(slotted, own)) : delta)(piece);
    }
  }
  if (message.audio) {
    for (const [audio, tokens] of audioDeltas(asObject(message.audio)))
      yield { ...writer.chunk(holding({ audio })), tokens };
  }
  for (const [position, call] of objectsIn(message.tool_calls).entries()) {
    const [holder, field] = callFields(call);
    const target = asObject(call[holder]);
    const text = dialect.chatWholeCalls ? wholeText(target[field]) : "";
    const opening = call[holder] ? { ...call, [holder]: { ...target, [field]: text } } : call;
    const tool_calls = [Object.assign({ index: position, ...opening }, { index: position })];
    yield { ...writer.chunk(holding({ tool_calls })), tokens: estimateTokens(text) };
    if (dialect.chatWholeCalls) continue;
    const delta = writer.deltas(holding({ tool_calls: [{ index: position, [holder]: { [field]: SLOT } }] }));
    for (const piece of deltasOf(target[field])) yield delta(piece);
  }
  const reasoning_details = objectsIn(message.reasoning_details).filter((entry) => !isStreamedDetail(entry));
  const rest = Object.entries({ ...message, reasoning_details }).filter(isUnsent);
  if (rest.length > 0) yield writer.chunk(holding(Object.fromEntries(rest)));
  yield writer.finish({
    index,
    delta: {},
    logprobs: perDelta ? null : logprobs,
    finish_reason,
    ...choiceExtras,
  });
}

const STREAMED = new Set<string>(["role", "tool_calls", "audio", ...TEXT_FIELDS]);

/** Whether a field of a message, such as `annotations`, has content that no other chunk carries. */
function isUnsent([field, value]: [string, unknown]): boolean {
  return !STREAMED.has(field) && value != null && !(Array.isArray(value) && value.length === 0);
}

export function finishingChoices(index: number, finish: Finish, hasStarted: boolean): JsonObject[] {
  const last = { index, delta: {}, logprobs: null, finish_reason: finish };
  return hasStarted ? [last] : [{ ...last, delta: openingDelta({ content: "" }), finish_reason: null }, last];
}

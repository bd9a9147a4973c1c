import type { Answer, Finish, Part, Usage } from "../../../core/answer.js";
import { estimateTokens } from "../../../core/tokens.js";
import { SAMPLE_RATE } from "../../../media/tone.js";
import { voicePieces } from "../../../media/voice.js";
import type { JsonObject } from "../../../support/json.js";
import { stringifyExact } from "../../../support/json-text.js";
import type { EncodedEvent } from "../../codec.js";
import { deltaWriter } from "../../common/events.js";
import { parseObject } from "../../common/lenient.js";
import type { Service } from "../body.js";

export const VOICE = { rate: SAMPLE_RATE };
const AUDIO_TYPE = `audio/pcm;rate=${SAMPLE_RATE}`;
export const AUDIO_OPENING = `"inlineData":{"mimeType":"${AUDIO_TYPE}","data":"`;
const WORDS = ',"outputTranscription":';
const OPENING = '{"serverContent":{"modelTurn":{"role":"model","parts":[{';

const eventOf = (message: JsonObject, tokens = 0): EncodedEvent => ({
  data: stringifyExact(message),
  tokens,
});

function usageOf({ input, output, reasoning }: Usage, isSpoken: boolean, service: Service): JsonObject {
  const name = service === "vertex" ? "candidates" : "response";
  const tokenCount = output - reasoning || undefined;
  return {
    promptTokenCount: input,
    [`${name}TokenCount`]: tokenCount,
    totalTokenCount: input + output,
    thoughtsTokenCount: reasoning || undefined,
    promptTokensDetails: [{ modality: "TEXT", tokenCount: input }],
    [`${name}TokensDetails`]: tokenCount && [{ modality: isSpoken ? "AUDIO" : "TEXT", tokenCount }],
  };
}

/** Nothing tells of a turn that the limit on tokens cut short. */
export function turnEnd(
  finish: Finish | "malformed",
  usage: Usage,
  isSpoken: boolean,
  service: Service,
): EncodedEvent[] {
  const reasons: Partial<Record<typeof finish, string>> = {
    content_filter: "GENERATED_CONTENT_SAFETY",
    malformed: "MALFORMED_FUNCTION_CALL",
  };
  const serverContent = { turnComplete: true, turnCompleteReason: reasons[finish] };
  return [
    eventOf({ serverContent: { generationComplete: true } }),
    eventOf({ serverContent, usageMetadata: usageOf(usage, isSpoken, service) }),
  ];
}

/** Speech always has its words beside it here. The session takes them out where the client has not asked for them. */
function* contentEvents(part: Part, isSpoken: boolean): Generator<EncodedEvent> {
  const isSaid = part.type === "text" || part.type === "refusal";
  if (part.type === "audio" || (isSaid && isSpoken)) {
    for (const { words, audio } of voicePieces({ ...part, type: "audio" }, VOICE)) {
      const sound = `${AUDIO_OPENING}${audio.toString("base64")}"}}]}`;
      const transcript = words && `${WORDS}{"text":${JSON.stringify(words)}}`;
      yield { data: `${OPENING}${sound}${transcript}}}`, tokens: estimateTokens(words) };
    }
  } else if (isSaid || part.type === "reasoning") {
    const delta = deltaWriter(`${OPENING}"text":`, `${isSaid ? "" : ',"thought":true'}}]}}}`);
    for (const piece of part.pieces) yield delta(piece);
  }
}

export function withoutWords(speech: string): string {
  const start = speech.indexOf(WORDS);
  return start < 0 ? speech : `${speech.slice(0, start)}}}`;
}

/** Calls come last, in one message. The turn then stays open until they are answered. */
export function* encodeTurn(
  { choices, usage }: Answer,
  isSpoken: boolean,
  service: Service,
): Generator<EncodedEvent> {
  const { parts = [], finish = "stop" } = choices[0] ?? {};
  for (const part of parts) yield* contentEvents(part, isSpoken);
  const calls = parts.filter((part) => part.type === "tool");
  const functionCalls = calls.map(({ name, id, pieces }) => ({
    name,
    args: parseObject(pieces.join("")),
    id,
  }));
  if (finish !== "tool_calls") yield* turnEnd(finish, usage, isSpoken, service);
  else if (functionCalls.some(({ args }) => !args)) yield* turnEnd("malformed", usage, isSpoken, service);
  else yield eventOf({ toolCall: { functionCalls } }, estimateTokens(stringifyExact(functionCalls)));
}

import * as z from "zod";
import type { Detection } from "../../../media/speech-detector.js";
import { SAMPLE_RATE } from "../../../media/tone.js";
import type { VoiceFormat } from "../../../media/voice.js";
import { isObject, type JsonObject } from "../../../support/json.js";
import { type Policy, USUAL_REFUSALS } from "../../admission.js";
import { asNumber, asObject } from "../../common/lenient.js";
import { between, byType, shapeCheck } from "../../common/validation.js";

const PCM = { type: "audio/pcm", rate: SAMPLE_RATE };
const TELEPHONE_RATE = 8000;
const SHORTEST_SPEECH_MS = 30;
const ANSWERING = { create_response: true, interrupt_response: true };
const SERVER_VAD = { type: "server_vad", threshold: 0.5, prefix_padding_ms: 300, silence_duration_ms: 500 };
const SHARED_FIELDS =
  "instructions output_modalities tools tool_choice max_output_tokens audio prompt parallel_tool_calls reasoning";
const FIELDS = {
  session: `${SHARED_FIELDS} type model include tracing truncation`.split(" "),
  response: `${SHARED_FIELDS} conversation input metadata`.split(" "),
};

function sharedShape(): z.ZodRawShape {
  const format = z.object({ type: z.enum(["audio/pcm", "audio/pcmu", "audio/pcma"]).optional() }).nullish();
  const milliseconds = z.int().min(0).nullish();
  const detection = z.object({
    type: z.enum(["server_vad", "semantic_vad"]),
    threshold: between(0, 1),
    prefix_padding_ms: milliseconds,
    silence_duration_ms: milliseconds,
  });
  return {
    instructions: z.string().nullish(),
    output_modalities: z
      .array(z.enum(["text", "audio"]))
      .length(1)
      .nullish(),
    tools: z.array(byType({ function: { name: z.string() } })).nullish(),
    max_output_tokens: z.union([z.int().min(1), z.literal("inf")]).nullish(),
    audio: z
      .object({
        input: z.object({ format, turn_detection: detection.nullish() }).nullish(),
        output: z.object({ format, speed: between(0.25, 1.5) }).nullish(),
      })
      .nullish(),
  };
}

const SHAPES = {
  session: shapeCheck(() =>
    z.object({ session: z.object({ type: z.enum(["realtime", "transcription"]), ...sharedShape() }) }),
  ),
  response: shapeCheck(() =>
    z.object({ response: z.object({ input: z.array(z.object({})).nullish(), ...sharedShape() }).nullish() }),
  ),
};

/** Throws a `Refusal` unless this field of a message holds valid settings. */
export function checkSettings(message: JsonObject, field: keyof typeof FIELDS, provider: Policy): JsonObject {
  SHAPES[field](message);
  const settings = asObject(message[field]);
  const unknown = Object.keys(settings).find((name) => !FIELDS[field].includes(name));
  if (unknown !== undefined && provider.providerChecks)
    throw USUAL_REFUSALS.unknownField(`${field}.${unknown}`);
  return settings;
}

export function newSession(type: unknown, id: string, model: unknown): JsonObject {
  const input = { format: PCM, transcription: null, noise_reduction: null };
  if (type === "transcription") {
    const audio = { input: { ...input, turn_detection: SERVER_VAD } };
    return { type, object: "realtime.transcription_session", id, audio, include: null };
  }
  return {
    type: "realtime",
    object: "realtime.session",
    id,
    model,
    output_modalities: ["audio"],
    instructions: "",
    tools: [],
    tool_choice: "auto",
    max_output_tokens: "inf",
    tracing: null,
    truncation: "auto",
    prompt: null,
    audio: {
      input: { ...input, turn_detection: completeDetection(SERVER_VAD) },
      output: { format: PCM, voice: "alloy", speed: 1 },
    },
    include: null,
  };
}

function completeDetection(given: JsonObject): JsonObject {
  const usual =
    given.type === "semantic_vad" ? { eagerness: "auto" } : { ...SERVER_VAD, idle_timeout_ms: null };
  return { ...usual, ...ANSWERING, ...given };
}

export const audioSettings = (settings: JsonObject, side: "input" | "output"): JsonObject =>
  asObject(asObject(settings.audio)[side]);

/** Only the fields that are given change. */
export function withChanges(settings: JsonObject, changes: JsonObject): JsonObject {
  const audio = { ...asObject(settings.audio) };
  for (const side of ["input", "output"] as const) {
    if (!audio[side]) continue;
    const merged = { ...audioSettings(settings, side), ...audioSettings(changes, side) };
    if (isObject(merged.turn_detection)) merged.turn_detection = completeDetection(merged.turn_detection);
    audio[side] = formatOf(merged).law ? merged : { ...merged, format: PCM };
  }
  return { ...settings, ...changes, audio };
}

export function formatOf({ format }: JsonObject): VoiceFormat {
  const { type } = asObject(format);
  if (type === "audio/pcmu") return { rate: TELEPHONE_RATE, law: "ulaw" };
  return type === "audio/pcma" ? { rate: TELEPHONE_RATE, law: "alaw" } : { rate: SAMPLE_RATE };
}

export interface TurnDetection extends Detection {
  readonly paddingMs: number;
  readonly responds: boolean;
  readonly interrupts: boolean;
}

/** Semantic detection needs a model, so it too goes by loudness here. */
export function detectionOf(session: JsonObject): TurnDetection | undefined {
  const given = audioSettings(session, "input").turn_detection;
  if (!isObject(given)) return undefined;
  return {
    threshold: asNumber(given.threshold) ?? SERVER_VAD.threshold,
    speechMs: SHORTEST_SPEECH_MS,
    silenceMs: asNumber(given.silence_duration_ms) ?? SERVER_VAD.silence_duration_ms,
    paddingMs: asNumber(given.prefix_padding_ms) ?? SERVER_VAD.prefix_padding_ms,
    responds: session.type === "realtime" && given.create_response !== false,
    interrupts: given.interrupt_response !== false,
  };
}

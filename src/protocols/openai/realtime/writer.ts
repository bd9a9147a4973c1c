import type { Finish, Usage } from "../../../core/answer.js";
import type { JsonObject } from "../../../support/json.js";
import type { EncodedEvent } from "../../codec.js";
import { asObject, objectsIn } from "../../common/lenient.js";
import { spokenTokens } from "./prompt.js";
import { audioSettings } from "./settings.js";

/** Why a response ended, as its `status_details`. */
export type StatusDetails = { readonly type: "cancelled" | "incomplete" | "failed" } & JsonObject;

export function outcomeOf(finish: Finish): StatusDetails | undefined {
  if (finish === "length") return { type: "incomplete", reason: "max_output_tokens" };
  return finish === "content_filter" ? { type: "incomplete", reason: finish } : undefined;
}

export function usageOf({ input, output }: Usage, request: JsonObject, audioTokens: number): JsonObject {
  const heard = Math.min(input, spokenTokens(request));
  return {
    total_tokens: input + output + audioTokens,
    input_tokens: input,
    output_tokens: output + audioTokens,
    input_token_details: {
      text_tokens: input - heard,
      audio_tokens: heard,
      image_tokens: 0,
      cached_tokens: 0,
      cached_tokens_details: { text_tokens: 0, audio_tokens: 0, image_tokens: 0 },
    },
    output_token_details: { text_tokens: output, audio_tokens: audioTokens },
  };
}

/** Writes the events around one response's deltas, from its start or from wherever it was stopped. */
export class ResponseWriter {
  private readonly eventPrefix: string;

  constructor(
    private readonly id: string,
    private readonly request: JsonObject,
    /** How many events have gone before. */
    private count = 0,
  ) {
    this.eventPrefix = `event_${id.slice(-17)}`;
  }

  /** The start of an event's data, up to the fields of its own. */
  lead(type: string): string {
    return `{"type":"${type}","event_id":"${this.eventPrefix}${(this.count++).toString(36).padStart(4, "0")}",`;
  }

  event(type: string, fields: JsonObject): EncodedEvent {
    return { data: this.lead(type) + JSON.stringify(fields).slice(1), tokens: 0 };
  }

  created(): EncodedEvent {
    return this.event("response.created", { response: this.response("in_progress", null, [], null) });
  }

  done(output: readonly JsonObject[], outcome: StatusDetails | undefined, usage: JsonObject): EncodedEvent {
    const response = this.response(outcome?.type ?? "completed", outcome ?? null, output, usage);
    return this.event("response.done", { response });
  }

  /** The fields that each event about an item's content has. */
  placeOf({ id, type, call_id }: JsonObject, index: number): JsonObject {
    const within = type === "function_call" ? { call_id } : { content_index: 0 };
    return { response_id: this.id, item_id: id, output_index: index, ...within };
  }

  /** The events before the deltas of `output[index]`. */
  *opening(output: readonly JsonObject[], index: number): Generator<EncodedEvent> {
    const whole = output[index] as JsonObject;
    const isCall = whole.type === "function_call";
    const item = { ...whole, status: "in_progress", ...(isCall ? { arguments: "" } : { content: [] }) };
    yield this.event("response.output_item.added", { response_id: this.id, output_index: index, item });
    yield* this.inConversation("added", item, output[index - 1]);
    if (!isCall)
      yield this.event("response.content_part.added", {
        ...this.placeOf(item, index),
        part: partOf(whole, ""),
      });
  }

  *closing(output: readonly JsonObject[], index: number): Generator<EncodedEvent> {
    const item = output[index] as JsonObject;
    const place = this.placeOf(item, index);
    const [content] = objectsIn(item.content);
    if (item.type === "function_call") {
      const call = { name: item.name, arguments: item.arguments };
      yield this.event("response.function_call_arguments.done", { ...place, ...call });
    } else if (content?.type === "output_audio") {
      yield this.event("response.output_audio.done", place);
      yield this.event("response.output_audio_transcript.done", { ...place, transcript: content.transcript });
    } else if (content) yield this.event("response.output_text.done", { ...place, text: content.text });
    if (content) yield this.event("response.content_part.done", { ...place, part: partOf(item) });
    yield* this.inConversation("done", item, output[index - 1]);
    yield this.event("response.output_item.done", { response_id: this.id, output_index: index, item });
  }

  private inConversation(stage: string, item: JsonObject, before: JsonObject | undefined): EncodedEvent[] {
    if (this.request.conversation === "none") return [];
    const previous_item_id = before?.id ?? this.request.previous_item_id ?? null;
    return [this.event(`conversation.item.${stage}`, { previous_item_id, item })];
  }

  private response(
    status: string,
    details: StatusDetails | null,
    output: readonly JsonObject[],
    usage: JsonObject | null,
  ): JsonObject {
    const { conversation, output_modalities, max_output_tokens, metadata = null } = this.request;
    const { format, voice } = audioSettings(this.request, "output");
    return {
      object: "realtime.response",
      id: this.id,
      status,
      status_details: details,
      output,
      conversation_id: conversation === "none" ? null : conversation,
      output_modalities,
      max_output_tokens,
      audio: { output: { format, voice: asObject(voice).id ?? voice } },
      usage,
      metadata,
    };
  }
}

/** A message's content, as the events about its parts name it. */
function partOf({ content }: JsonObject, words?: string): JsonObject {
  const { type, text, transcript } = objectsIn(content)[0] ?? {};
  return type === "output_audio"
    ? { type: "audio", transcript: words ?? transcript }
    : { type: "text", text: words ?? text };
}

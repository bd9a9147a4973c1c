import type { Finish, Part } from "../../../core/answer.js";
import type { StreamEvent } from "../../../core/framing.js";
import { bytesPerMs } from "../../../media/voice.js";
import type { JsonObject } from "../../../support/json.js";
import type { CodecContext, Decoded } from "../../codec.js";
import { asObject, asString, errorMessage, objectsIn } from "../../common/lenient.js";
import { readToolPart } from "../../common/parts.js";
import { appendPiece, piecesOf, settle } from "../../common/pieces.js";
import { BaseReader, type EarlyFinish, type Failure } from "../../common/reader.js";
import { readUsage } from "../../common/usage.js";
import { MS_PER_TOKEN, readPrompt } from "./prompt.js";
import { audioSettings, formatOf } from "./settings.js";
import { outcomeOf, ResponseWriter, type StatusDetails, usageOf } from "./writer.js";

const FINISHES = new Map<unknown, Finish>([
  ["max_output_tokens", "length"],
  ["content_filter", "content_filter"],
]);

function partOf(item: JsonObject): Part | [] {
  if (item.type === "function_call") return readToolPart(item.call_id, item.name, item.arguments);
  const [content] = objectsIn(item.content);
  if (!content) return [];
  return {
    type: content.type === "output_audio" ? "audio" : "text",
    pieces: piecesOf(content.transcript ?? content.text),
  };
}

/** Follows one response, from `response.created` to `response.done`. */
export class RealtimeReader extends BaseReader {
  protected override readonly lacking = "response.done never came";
  private response: JsonObject | undefined;
  private readonly items = new Map<unknown, JsonObject>();
  private audioBytes = 0;
  private events = 0;

  constructor(context: CodecContext) {
    super(context, readPrompt);
  }

  decoded(): Decoded {
    const { id, status, status_details: details, usage } = this.response ?? {};
    const parts = [...this.items.values()].flatMap(partOf);
    const natural = parts.some(({ type }) => type === "tool") ? "tool_calls" : "stop";
    const { reason } = asObject(details);
    const finish = status === "completed" ? natural : FINISHES.get(reason);
    return {
      id: asString(id),
      model: asString(this.context.request.model),
      choices: this.response
        ? [{ parts, finish, finishReason: this.hasEnded ? asString(reason ?? status) : undefined }]
        : [],
      usage: readUsage(usage),
      error: this.error,
    };
  }

  toPlain(): JsonObject {
    return settle({ ...this.response, output: [...this.items.values()] });
  }

  /** The events that end the response from here. `blankId` is for one that has not yet begun. */
  endWith(outcome: StatusDetails | undefined, blankId?: string, error?: JsonObject): StreamEvent[] {
    const { request } = this.context;
    const id = asString(this.response?.id) ?? `resp_${(blankId ?? this.blankAnswer().id).slice(0, 21)}`;
    const writer = new ResponseWriter(id, request, this.events);
    const output = objectsIn(this.toPlain().output);
    const events = this.response ? [] : [writer.created()];
    if (error) events.push(writer.event("error", { error }));
    for (const [index, item] of output.entries()) {
      if (item.status !== "in_progress") continue;
      item.status = "incomplete";
      events.push(...writer.closing(output, index));
    }
    const audioMs = this.audioBytes / bytesPerMs(formatOf(audioSettings(request, "output")));
    const usage = usageOf(this.estimatedUsage(), request, Math.ceil(audioMs / MS_PER_TOKEN.output));
    return [...events, writer.done(output, outcome, usage)];
  }

  protected read(event: JsonObject): void {
    const { type, item_id: id, delta } = event;
    const item = this.items.get(id ?? asObject(event.item).id);
    const append = (holder: JsonObject | undefined, field: string): void => {
      if (holder) appendPiece(holder, field, asString(delta) ?? "");
      else this.flag("events out of order: a delta comes before its item or part");
      this.count(delta);
    };
    this.events++;
    if (type === "response.output_audio.delta")
      this.audioBytes += Buffer.byteLength(asString(delta) ?? "", "base64");
    else if (type === "response.output_audio_transcript.delta")
      append(objectsIn(item?.content)[0], "transcript");
    else if (type === "response.output_text.delta") append(objectsIn(item?.content)[0], "text");
    else if (type === "response.function_call_arguments.delta") append(item, "arguments");
    else if (type === "response.output_item.added")
      this.items.set(asObject(event.item).id, { ...asObject(event.item) });
    else if (type === "response.output_item.done" && item) item.status = asObject(event.item).status;
    else if (type === "response.content_part.added" && item) {
      const isAudio = asObject(event.part).type === "audio";
      item.content = [isAudio ? { type: "output_audio", transcript: "" } : { type: "output_text", text: "" }];
    } else if (type === "error") this.error = errorMessage(event.error);
    else if (type === "response.created" || type === "response.done") {
      this.response = asObject(event.response);
      this.error ??= errorMessage(asObject(this.response.status_details).error);
      this.hasEnded = type === "response.done";
    }
  }

  protected failureEvents({ message, errorType: type = "server_error", code }: Failure): StreamEvent[] {
    const error = { type, code: code ?? null, message };
    return this.endWith({ type: "failed", error }, undefined, { ...error, param: null, event_id: null });
  }

  protected finishEvents(finish: EarlyFinish): StreamEvent[] {
    return this.endWith(outcomeOf(finish));
  }
}

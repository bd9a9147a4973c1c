import type { StreamEvent } from "../../../core/framing.js";
import { estimateTokens } from "../../../core/tokens.js";
import type { JsonObject } from "../../../support/json.js";
import type { CodecContext, EncodedEvent } from "../../codec.js";
import { aroundSlots, bareEvent, type DeltaWriter, deltaWriter } from "../../common/events.js";
import { withExtraFields } from "../../common/extra-fields.js";
import { asObject, objectsIn } from "../../common/lenient.js";
import { type Dialect, STANDARD_DIALECT } from "../../dialect.js";
import { obfuscation } from "../obfuscation.js";
import type { ChoiceWriter, ChunkFormat } from "./format.js";

export const DONE: StreamEvent = { data: "[DONE]" };

/** Writes a plain body's chunks. */
export class ChunkWriter implements ChoiceWriter {
  private readonly head: JsonObject;
  private readonly tail: JsonObject;
  /** The body's fields that are not repeated on every chunk. */
  private readonly extras: JsonObject;
  private readonly usageMode: Dialect["chatUsage"] | "never";
  /** The options that are named for Chat leave Completions as it is. */
  private readonly dialect: Dialect;
  private unfinished: number;

  constructor(
    format: ChunkFormat,
    private readonly body: JsonObject,
    private readonly context: CodecContext,
  ) {
    const { id, object, created, model, service_tier, system_fingerprint, choices, usage, ...extras } = body;
    const isChat = format.format === "chat";
    this.dialect = isChat ? context.dialect : STANDARD_DIALECT;
    const { chatUsage } = this.dialect;
    const isAsked = asObject(context.request.stream_options).include_usage === true;
    this.usageMode = chatUsage === "on-request" && !isAsked ? "never" : chatUsage;
    this.head = { id, object: format.chunkObject, created };
    this.tail = {};
    // Completions names its model after the choices.
    (isChat ? this.head : this.tail).model = model ?? "";
    Object.assign(this.head, { service_tier, system_fingerprint });
    if (this.usageMode === "on-request") this.tail.usage = null;
    if (isChat) this.tail.obfuscation = obfuscation(context);
    this.extras = extras;
    this.unfinished = objectsIn(choices).length;
  }

  chunk(choice: JsonObject): EncodedEvent {
    return this.event(this.chunkOf([choice]));
  }

  deltas(choice: JsonObject): DeltaWriter {
    const texts = aroundSlots(this.chunkOf([choice]));
    if (texts.length === 2) return deltaWriter(texts[0] as string, texts[1] as string);
    return (piece) => ({ data: texts.join(JSON.stringify(piece)), tokens: estimateTokens(piece) });
  }

  finish(choice: JsonObject): EncodedEvent {
    if (--this.unfinished > 0) return this.chunk(choice);
    const { body, extras, usageMode, dialect } = this;
    const chunk = this.chunkOf([choice], usageMode === "finish" ? { ...extras, usage: body.usage } : extras);
    return this.event(withExtraFields(chunk, dialect.chatFinishFields, () => ({ body })));
  }

  /** The events after the last choice has finished. */
  lastEvents(): EncodedEvent[] {
    const { usage } = this.body;
    const done = this.dialect.chatDone ? [bareEvent(DONE)] : [];
    if (!usage || this.usageMode === "never" || this.usageMode === "finish") return done;
    const choices = this.usageMode === "always" ? [{ index: 0, delta: {}, finish_reason: null }] : [];
    return [this.event(this.chunkOf(choices, { usage })), ...done];
  }

  private chunkOf(choices: readonly JsonObject[], more?: JsonObject): JsonObject {
    const { body, context, dialect } = this;
    const usual = Object.assign({}, this.head, { choices }, this.tail, more);
    const chunk = withExtraFields(usual, dialect.chatChunkFields, () => ({ body }));
    return context.editChunk?.(chunk) ?? chunk;
  }

  private event(chunk: JsonObject): EncodedEvent {
    return bareEvent({ data: JSON.stringify(chunk) });
  }
}

/** Choices are generated side by side, so their chunks take turns. */
function* interleave(streams: Iterable<EncodedEvent>[]): Generator<EncodedEvent> {
  const live = new Set(streams.map((stream) => stream[Symbol.iterator]()));
  while (live.size > 0) {
    for (const stream of live) {
      const next = stream.next();
      if (next.done) live.delete(stream);
      else yield next.value;
    }
  }
}

export function* streamChunks(
  format: ChunkFormat,
  body: JsonObject,
  context: CodecContext,
): Generator<EncodedEvent> {
  const writer = new ChunkWriter(format, body, context);
  const streams = objectsIn(body.choices).map((choice, index) =>
    format.choiceEvents(
      typeof choice.index === "number" ? choice : { ...choice, index },
      writer,
      context.dialect,
    ),
  );
  yield* streams.length === 1 ? (streams[0] as Iterable<EncodedEvent>) : interleave(streams);
  yield* writer.lastEvents();
}

import type { StreamEvent } from "../../../core/framing.js";
import type { JsonObject } from "../../../support/json.js";
import type { CodecContext, Decoded } from "../../codec.js";
import { namedEvent } from "../../common/events.js";
import { asNumber, asObject, asString, emptyRecord, errorMessage } from "../../common/lenient.js";
import { signatureFor } from "../../common/parts.js";
import { appendPiece, InputPieces, settle } from "../../common/pieces.js";
import { BaseReader, type EarlyFinish, type Failure } from "../../common/reader.js";
import { stopOf } from "./blocks.js";
import {
  blockDeltaEvent,
  blockStopEvent,
  bodyOf,
  MESSAGE_STOP,
  messageDeltaEvent,
  startEvent,
} from "./encode.js";
import { decodePlain } from "./plain.js";
import { readPrompt } from "./prompt.js";

interface OpenBlock {
  readonly block: JsonObject;
  readonly input: string[];
}

export class MessagesReader extends BaseReader {
  protected override readonly lacking = "message_stop is missing";
  private message: JsonObject | undefined;
  private readonly usage = emptyRecord();
  private readonly blocks: JsonObject[] = [];
  private readonly open = new Map<number, OpenBlock>();
  private hasStopReason = false;
  private errorEvent: JsonObject | undefined;

  constructor(context: CodecContext) {
    super(context, readPrompt);
  }

  decoded(): Decoded {
    return { ...decodePlain(this.message ? this.body() : {}), error: this.error };
  }

  toPlain(): JsonObject {
    return this.errorEvent ?? settle(this.body());
  }

  protected read(event: JsonObject): void {
    const index = asNumber(event.index) ?? 0;
    switch (event.type) {
      case "error":
        this.error = errorMessage(event.error ?? event);
        this.errorEvent = event;
        break;
      case "message_start":
        if (this.message) this.flag("events out of order: a second message_start");
        this.message ??= Object.assign(emptyRecord(), asObject(event.message));
        Object.assign(this.usage, asObject(this.message.usage));
        break;
      case "content_block_start":
        this.startBlock(index, { ...asObject(event.content_block) });
        break;
      case "content_block_delta":
        this.addDelta(index, asObject(event.delta));
        break;
      case "content_block_stop":
        if (!this.open.delete(index)) this.flag("events out of order: a block stops that is not open");
        break;
      case "message_delta":
        this.readStop(event);
        break;
      case "message_stop":
        if (!this.hasStopReason) this.flag("events out of order: message_stop before message_delta");
        this.hasEnded = true;
    }
  }

  protected override isAside({ type }: JsonObject): boolean {
    return type === "ping";
  }

  protected failureEvents({ message, errorType = "overloaded_error" }: Failure): StreamEvent[] {
    return [namedEvent({ type: "error", error: { details: null, type: errorType, message } })];
  }

  protected finishEvents(finish: EarlyFinish): StreamEvent[] {
    const body = this.body();
    const events = this.message ? [] : [startEvent(body)];
    for (const [index, { block }] of this.open) {
      if (block.type === "thinking" && !block.signature) {
        const signature = signatureFor(asString(body.id) ?? "", index);
        events.push(blockDeltaEvent(index, { type: "signature_delta", signature }));
      }
      events.push(blockStopEvent(index));
    }
    const usage = { ...asObject(body.usage) };
    if (!this.hasStopReason) usage.output_tokens = this.estimatedUsage().output;
    return [...events, messageDeltaEvent({ ...stopOf(finish), usage }), MESSAGE_STOP];
  }

  private startBlock(index: number, block: JsonObject): void {
    if (!this.message) this.flag("events out of order: a block starts before message_start");
    if (this.hasStopReason) this.flag("events out of order: a block starts after message_delta");
    if (index !== this.blocks.length) this.flag("events out of order: a block starts out of turn");
    this.blocks.push(block);
    this.open.set(index, { block, input: [] });
  }

  private addDelta(index: number, delta: JsonObject): void {
    const open = this.open.get(index);
    this.count(delta.text ?? delta.thinking ?? delta.partial_json, delta.type === "thinking_delta");
    if (!open) {
      this.flag("events out of order: a delta for a block that is not open");
      return;
    }
    const { block, input } = open;
    for (const field of ["text", "thinking", "content"]) {
      const piece = delta[field];
      if (typeof piece === "string") appendPiece(block, field, piece);
    }
    if (delta.type === "signature_delta") block.signature = delta.signature;
    if (delta.type === "citations_delta") {
      if (Array.isArray(block.citations)) block.citations.push(delta.citation);
      else block.citations = [delta.citation];
    }
    const json = asString(delta.partial_json);
    if (json && input.push(json) === 1) block.input = new InputPieces(input);
  }

  private readStop({ type, delta, usage, ...rest }: JsonObject): void {
    if (!this.message) this.flag("events out of order: message_delta before message_start");
    else Object.assign(this.message, asObject(delta), rest);
    if (this.open.size > 0) this.flag("events out of order: message_delta while a block is open");
    for (const [name, count] of Object.entries(asObject(usage))) this.usage[name] = count ?? this.usage[name];
    this.hasStopReason = true;
  }

  private body(): JsonObject {
    if (!this.message) return { ...bodyOf(this.blankAnswer()), content: this.blocks, stop_reason: null };
    return { ...this.message, content: this.blocks, usage: this.usage };
  }
}

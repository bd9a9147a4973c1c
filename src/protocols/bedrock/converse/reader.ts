import type { StreamEvent } from "../../../core/framing.js";
import { isObject, type JsonObject } from "../../../support/json.js";
import type { CodecContext, Decoded } from "../../codec.js";
import { asArray, asNumber, asObject, asString } from "../../common/lenient.js";
import { signatureFor } from "../../common/parts.js";
import { appendPiece, InputPieces, settle } from "../../common/pieces.js";
import { BaseReader, type EarlyFinish, type Failure } from "../../common/reader.js";
import { exceptionEvent, exceptionMessage } from "../exceptions.js";
import { converseEvent, MESSAGE_START, metadataOf, outputOf, stopReasonOf } from "./encode.js";
import { decodePlain } from "./plain.js";
import { readPrompt } from "./prompt.js";

/** What has come for one block. Most blocks have no start event, so only their deltas tell their kind. */
class Block {
  isOpen = true;
  start: JsonObject = {};
  readonly said: JsonObject = {};
  reasoning: JsonObject | undefined;
  readonly input: string[] = [];
  readonly citations: unknown[] = [];
  readonly results: unknown[] = [];

  add({ text, toolUse, toolResult, reasoningContent, citation }: JsonObject): void {
    if (typeof text === "string") appendPiece(this.said, "text", text);
    if (citation) this.citations.push(citation);
    const input = asString(asObject(toolUse).input);
    if (input) this.input.push(input);
    for (const result of asArray(toolResult)) this.results.push(result);
    if (!isObject(reasoningContent)) return;
    this.reasoning ??= {};
    for (const field of ["text", "signature", "redactedContent"]) {
      const piece = reasoningContent[field];
      if (typeof piece === "string") appendPiece(this.reasoning, field, piece);
    }
  }

  toPlain(): JsonObject {
    const { start, said, reasoning, citations } = this;
    if (start.toolUse) return { toolUse: { ...asObject(start.toolUse), input: new InputPieces(this.input) } };
    if (start.toolResult) return { toolResult: { ...asObject(start.toolResult), content: this.results } };
    if (reasoning?.redactedContent) return { reasoningContent: reasoning };
    if (reasoning) return { reasoningContent: { reasoningText: { text: "", ...reasoning } } };
    if (citations.length === 0) return { text: "", ...said };
    return { citationsContent: { citations, content: said.text ? [said] : undefined } };
  }
}

export class ConverseReader extends BaseReader {
  /** The name of the event being read. It is in the frame's headers, and not in its data. */
  private name: string | undefined;
  private hasStarted = false;
  private readonly blocks = new Map<number, Block>();
  private stop: JsonObject | undefined;
  private metadata: JsonObject | undefined;

  constructor(context: CodecContext) {
    super(context, readPrompt);
  }

  override push(event: StreamEvent): number {
    const message = exceptionMessage(event);
    this.name = event.event;
    if (message === undefined) return super.push(event);
    this.error = message;
    return 0;
  }

  decoded(): Decoded {
    const hasAnswer = this.hasStarted || this.blocks.size > 0 || this.stop;
    return { ...decodePlain(hasAnswer ? this.body() : {}), error: this.error };
  }

  toPlain(): JsonObject {
    return this.error === undefined ? settle(this.body()) : { message: this.error };
  }

  protected read({ p: _padding, ...fields }: JsonObject): void {
    const { name = "" } = this;
    if (name === "messageStart") {
      if (this.hasStarted) this.flag("events out of order: a second messageStart");
      this.hasStarted = true;
    } else if (name.startsWith("contentBlock")) this.readBlock(name, fields);
    else if (name === "messageStop") this.stop = fields;
    else if (name === "metadata") this.metadata = fields;
    this.hasEnded = this.stop !== undefined && this.metadata !== undefined;
  }

  protected override missingEnd(): string | undefined {
    return this.hasEnded ? undefined : `${this.stop ? "metadata" : "messageStop"} is missing`;
  }

  protected failureEvents(failure: Failure): StreamEvent[] {
    return [exceptionEvent(failure)];
  }

  protected finishEvents(finish: EarlyFinish): StreamEvent[] {
    const events = this.hasStarted ? [] : [MESSAGE_START];
    for (const [contentBlockIndex, { isOpen, reasoning }] of this.blocks) {
      if (!isOpen) continue;
      if (reasoning?.text && !reasoning.signature) {
        const delta = {
          reasoningContent: { signature: signatureFor(this.blankAnswer().id, contentBlockIndex) },
        };
        events.push(converseEvent("contentBlockDelta", { contentBlockIndex, delta }));
      }
      events.push(converseEvent("contentBlockStop", { contentBlockIndex }));
    }
    const stopReason = stopReasonOf(finish, this.context.request);
    if (!this.stop) events.push(converseEvent("messageStop", { stopReason }));
    return [...events, converseEvent("metadata", metadataOf(this.estimatedUsage()))];
  }

  private readBlock(name: string, fields: JsonObject): void {
    const index = asNumber(fields.contentBlockIndex) ?? 0;
    const block = this.blocks.get(index) ?? new Block();
    this.blocks.set(index, block);
    if (!this.hasStarted) this.flag("events out of order: a block comes before messageStart");
    if (this.stop) this.flag("events out of order: a block comes after messageStop");
    if (name === "contentBlockStart") block.start = asObject(fields.start);
    else if (name === "contentBlockStop") block.isOpen = false;
    else {
      const delta = asObject(fields.delta);
      if (!block.isOpen) this.flag("events out of order: a delta for a block that has stopped");
      if (delta.toolUse && !block.start.toolUse)
        this.flag("events out of order: a call's input before its start");
      this.count(delta.text ?? asObject(delta.toolUse).input);
      this.count(asObject(delta.reasoningContent).text, true);
      block.add(delta);
    }
  }

  private body(): JsonObject {
    const content = [...this.blocks.values()].map((block) => block.toPlain());
    return { output: outputOf(content), ...this.stop, ...this.metadata };
  }
}

import type { StreamEvent } from "../../../core/framing.js";
import type { JsonObject } from "../../../core/json.js";
import type { CodecContext, Decoded } from "../../codec.js";
import { asNumber, asObject, emptyRecord, errorMessage, objectsIn } from "../../common/lenient.js";
import { settle } from "../../common/pieces.js";
import { BaseReader, type EarlyFinish, type Failure } from "../../common/reader.js";
import { ChunkWriter, chunkEvent, DONE } from "./encode.js";
import type { ChoiceDraft, ChunkFormat } from "./format.js";
import { decodeChoices } from "./plain.js";

/** Not part of the answer: `obfuscation` and Mistral's `p` only pad a chunk. */
const CHUNK_ONLY = new Set(["choices", "obfuscation", "p"]);

export class ChunkReader extends BaseReader {
  private readonly fields = emptyRecord();
  private readonly drafts = new Map<number, ChoiceDraft>();
  private readonly finished = new Set<number>();

  constructor(
    private readonly format: ChunkFormat,
    context: CodecContext,
  ) {
    super(context, format.readPrompt);
  }

  decoded(): Decoded {
    return decodeChoices(this.format, { ...this.fields, choices: this.choices() });
  }

  toPlain(): JsonObject {
    const { usage, ...fields } = this.fields;
    const { id, created, model } = this.head();
    const head = { id, object: this.format.plainObject, created, model };
    const counted = usage ?? asObject(fields.x_groq).usage ?? this.format.usageOf(this.estimatedUsage());
    return settle(Object.assign({ ...head, choices: this.choices(), usage: counted, ...fields }, head));
  }

  protected read(chunk: JsonObject): void {
    for (const key in chunk) {
      const value = chunk[key];
      // Azure opens with a chunk whose id and model are blank, and `usage` is null until the end.
      const isBlank = !value && (key in this.fields || key === "usage" || value === "");
      if (!isBlank && !CHUNK_ONLY.has(key)) this.fields[key] = value;
    }
    this.error ??= errorMessage(chunk.error);
    for (const choice of objectsIn(chunk.choices)) this.readChoice(choice);
  }

  protected override readDone(): void {
    this.hasEnded = true;
  }

  protected missingEnd(): string | undefined {
    const isComplete = this.drafts.size > 0 && this.finished.size === this.drafts.size;
    return isComplete ? undefined : "a choice has no finish_reason";
  }

  protected failureEvents({ message, errorType = "server_error", code }: Failure): StreamEvent[] {
    const error = { message, type: errorType, param: null, code: code ?? null };
    const event = { data: JSON.stringify({ error }) };
    return this.context.dialect.chatDoneAfterError ? [event, DONE] : [event];
  }

  protected finishEvents(finish: EarlyFinish): StreamEvent[] {
    const all = [...new Set([...this.drafts.keys(), ...Array(this.prompt().choices).keys()])];
    const open = all.filter((index) => !this.finished.has(index));
    const writer = new ChunkWriter(this.format, this.head(), this.context, !this.fields.usage);
    // With none left open, a second finish_reason overrules the first in every SDK.
    const events = (open.length > 0 ? open : all)
      .flatMap((index) => this.format.finishingChoices(index, finish, this.drafts.has(index)))
      .map((choice) => chunkEvent(writer.envelope, choice));
    return [...events, ...writer.lastEvents(this.format.usageOf(this.estimatedUsage()))];
  }

  private readChoice(choice: JsonObject): void {
    const index = asNumber(choice.index) ?? 0;
    const draft = this.drafts.get(index) ?? this.format.draft(index);
    this.drafts.set(index, draft);
    draft.add(choice, (piece, type) => {
      // Together sends a finish_reason after each of several tool calls.
      if (piece && type !== "tool" && this.finished.has(index)) {
        this.flag("events out of order: text follows the finish_reason");
      }
      this.count(piece, type === "reasoning");
    });
    if (choice.finish_reason) this.finished.add(index);
  }

  private choices(): JsonObject[] {
    return [...this.drafts].sort(([a], [b]) => a - b).map(([, draft]) => draft.plain());
  }

  private head(): JsonObject {
    const { id, created, model, service_tier, system_fingerprint } = this.fields.id
      ? this.fields
      : { ...this.format.bodyOf(this.blankAnswer(), this.context), ...this.fields };
    return { id, created, model, service_tier, system_fingerprint };
  }
}

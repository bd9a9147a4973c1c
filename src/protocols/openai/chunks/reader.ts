import type { StreamEvent } from "../../../core/framing.js";
import type { JsonObject } from "../../../support/json.js";
import type { CodecContext, Decoded, StreamEnd } from "../../codec.js";
import { withExtraFields } from "../../common/extra-fields.js";
import { asNumber, asObject, emptyRecord, errorMessage, objectsIn } from "../../common/lenient.js";
import { settle } from "../../common/pieces.js";
import { BaseReader, type EarlyFinish, type Failure } from "../../common/reader.js";
import { ChunkWriter, DONE } from "./encode.js";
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

  /** With no `[DONE]`, a stream is over once each choice has finished. */
  override get end(): StreamEnd | undefined {
    return super.end ?? (this.context.dialect.chatDone || this.missingEnd() ? undefined : "terminal");
  }

  decoded(): Decoded {
    return decodeChoices(this.format, { ...this.fields, choices: this.choices() });
  }

  toPlain(): JsonObject {
    const { usage, ...fields } = this.fields;
    const { id, created, model } = this.head();
    const head = { id, object: this.format.plainObject, created, model };
    const counted = usage ?? asObject(fields.x_groq).usage ?? this.blankBody().usage;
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

  protected override missingEnd(): string | undefined {
    const isComplete = this.drafts.size > 0 && this.finished.size === this.drafts.size;
    return isComplete ? undefined : "a choice has no finish_reason";
  }

  protected failureEvents({ message, errorType = "server_error", code }: Failure): StreamEvent[] {
    const error = { message, type: errorType, param: null, code: code ?? null };
    const { chatErrorFields, chatDoneAfterError } = this.context.dialect;
    const chunk = withExtraFields({ error }, chatErrorFields, () => ({ body: this.head() }));
    const event = { data: JSON.stringify(chunk) };
    return chatDoneAfterError ? [event, DONE] : [event];
  }

  protected finishEvents(finish: EarlyFinish): StreamEvent[] {
    const all = [...new Set([...this.drafts.keys(), ...Array(this.prompt().choices).keys()])];
    const open = all.filter((index) => !this.finished.has(index));
    // With none left open, a second finish_reason overrules the first in every SDK.
    const choices = (open.length > 0 ? open : all).flatMap((index) =>
      this.format.finishingChoices(index, finish, this.drafts.has(index)),
    );
    const usage = this.fields.usage ? undefined : this.blankBody().usage;
    const finishing = choices.filter((choice) => choice.finish_reason);
    const writer = new ChunkWriter(this.format, { ...this.head(), choices: finishing, usage }, this.context);
    const events = choices.map((choice) =>
      choice.finish_reason ? writer.finish(choice) : writer.chunk(choice),
    );
    return [...events, ...writer.lastEvents()].map(({ data }) => ({ data }));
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

  /** For what the stream has not told: its id, its model or its usage. */
  private blankBody(): JsonObject {
    return this.format.bodyOf(this.blankAnswer(), this.context);
  }

  private head(): JsonObject {
    const { id, created, model, service_tier, system_fingerprint } = this.fields.id
      ? this.fields
      : { ...this.blankBody(), ...this.fields };
    return { id, created, model, service_tier, system_fingerprint };
  }
}

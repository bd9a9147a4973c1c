import type { Answer, Finish, Part } from "../../../core/answer.js";
import type { JsonObject } from "../../../support/json.js";
import type { Codec, CodecContext, EncodedEvent, FormatTraits } from "../../codec.js";
import type { Allowance } from "../../common/allowance.js";
import type { DeltaWriter } from "../../common/events.js";
import type { Dialect } from "../../dialect.js";

/** Writes the chunks of one response. Each holds one choice. */
export interface ChoiceWriter {
  chunk(choice: JsonObject): EncodedEvent;
  /** For many chunks that differ only where the choice has `SLOT`. */
  deltas(choice: JsonObject): DeltaWriter;
  /** The chunk that has the choice's finish_reason. */
  finish(choice: JsonObject): EncodedEvent;
}

export type CountPiece = (piece: unknown, type: Part["type"]) => void;

/** One choice of a stream that is being read. */
export interface ChoiceDraft {
  /** Takes in a chunk's choice, and reports each piece of output in it. */
  add(choice: JsonObject, count: CountPiece): void;
  /** The choice as a plain body has it. */
  plain(): JsonObject;
}

/** Chat and Completions both stream chunks of `choices`, then `[DONE]`. This is what sets them apart. */
export interface ChunkFormat
  extends FormatTraits,
    Pick<Codec, "validate" | "readPrompt" | "cachePrefixes" | "liftsContext"> {
  readonly plainObject: string;
  readonly chunkObject: string;
  bodyOf(answer: Answer, context: CodecContext): JsonObject;
  /** A choice of a plain body as chunks. */
  choiceEvents(choice: JsonObject, writer: ChoiceWriter, dialect: Dialect): Iterable<EncodedEvent>;
  /** The choices, one a chunk, that finish a choice early. */
  finishingChoices(index: number, finish: Finish, hasStarted: boolean): JsonObject[];
  draft(index: number): ChoiceDraft;
  partsOf(choice: JsonObject, body?: JsonObject): Part[];
  trim(choice: JsonObject, allowance: Allowance): JsonObject;
}

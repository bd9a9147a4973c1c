import type { Answer, Finish, Part, Usage } from "../../../core/answer.js";
import type { JsonObject } from "../../../core/json.js";
import type { Prompt } from "../../../core/prompt.js";
import type { Checks } from "../../admission.js";
import type { CodecContext, EncodedEvent, FormatTraits } from "../../codec.js";
import type { Allowance } from "../../common/allowance.js";
import type { Dialect } from "../../dialect.js";

/** The text on either side of a chunk's one choice. */
export interface Envelope {
  readonly open: string;
  readonly close: string;
  /** As in `CodecContext`. */
  readonly deltaFields: string;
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
export interface ChunkFormat extends FormatTraits {
  readonly plainObject: string;
  readonly chunkObject: string;
  validate(request: JsonObject, checks?: Checks): void;
  readPrompt(request: JsonObject): Prompt;
  bodyOf(answer: Answer, context: CodecContext): JsonObject;
  usageOf(usage: Usage): JsonObject;
  /** A choice of a plain body as chunks. `extras` are JSON fields for the chunk that finishes it. */
  choiceEvents(
    choice: JsonObject,
    envelope: Envelope,
    extras: string,
    dialect: Dialect,
  ): Iterable<EncodedEvent>;
  /** The choices, one a chunk, that finish a choice early. */
  finishingChoices(index: number, finish: Finish, hasStarted: boolean): JsonObject[];
  draft(index: number): ChoiceDraft;
  partsOf(choice: JsonObject): Part[];
  trim(choice: JsonObject, allowance: Allowance): JsonObject;
}

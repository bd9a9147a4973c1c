import type { Citation, TextPart } from "../../core/answer.js";
import type { JsonObject } from "../../support/json.js";
import { stringifyExact } from "../../support/json-text.js";
import { parseObject } from "./lenient.js";

/**
 * A string in a response body that remembers its deltas. It serialises as the whole string,
 * so one body serves as the plain reply and as the script of the stream.
 */
export class Pieces {
  /** A Responses stream says the whole text four times. */
  #joined = { count: 0, text: "" };

  constructor(readonly list: readonly string[]) {}

  get text(): string {
    const { list } = this;
    if (this.#joined.count !== list.length) this.#joined = { count: list.length, text: list.join("") };
    return this.#joined.text;
  }

  toJSON(): unknown {
    return this.text;
  }
}

/** A tool's `input`: JSON text on the stream, and an object in the body. One cut short is empty. */
export class InputPieces extends Pieces {
  override toJSON(): JsonObject {
    return parseObject(this.list.join("")) ?? {};
  }
}

class GrowingPieces extends Pieces {
  declare readonly list: string[];
}

/** Adds a delta to a field of a body that is being assembled. */
export function appendPiece(holder: JsonObject, field: string, piece: string): void {
  let value = holder[field];
  if (!(value instanceof GrowingPieces)) {
    value = new GrowingPieces([...piecesOf(value)]);
    holder[field] = value;
  }
  if (piece) (value as GrowingPieces).list.push(piece);
}

/** The deltas that a field arrived in. A plain string is one. */
export function piecesOf(value: unknown): readonly string[] {
  if (value instanceof Pieces) return value.list;
  return typeof value === "string" && value ? [value] : [];
}

export function wholeText(value: unknown): string {
  return value instanceof Pieces ? value.text : piecesOf(value).join("");
}

const WORD = /\s?\S{1,12}|\s{1,12}/gu;

/** The deltas to send a field in. A plain string goes about a word at a time. */
export function deltasOf(value: unknown): readonly string[] {
  return typeof value === "string" ? (value.match(WORD) ?? []) : piecesOf(value);
}

/** The part that a text field makes: none if it is empty. */
export function textParts(
  type: "text" | "reasoning" | "refusal",
  value: unknown,
  citations?: readonly Citation[],
): TextPart[] {
  const pieces = [...piecesOf(value)];
  if (pieces.length === 0) return [];
  return [citations?.length ? { type, pieces, citations } : { type, pieces }];
}

/** A copy of a body as ordinary JSON, with every `Pieces` joined. */
export function settle(body: JsonObject): JsonObject {
  return JSON.parse(JSON.stringify(body));
}

/** A call's input as JSON text, where the format holds it as an object. */
export function jsonPieces(input: unknown): Pieces {
  return input instanceof Pieces ? input : new Pieces([stringifyExact(input ?? {})]);
}

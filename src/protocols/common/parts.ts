// What the codecs share in writing and reading citations, hosted calls and files.
import type { Citation, HostedPart, MediaFile, Part, TextPart, ToolPart } from "../../core/answer.js";
import type { StreamEvent } from "../../core/framing.js";
import type { Tool } from "../../core/prompt.js";
import { Random } from "../../support/random.js";
import type { CodecContext, EncodedEvent } from "../codec.js";
import { asString } from "./lenient.js";
import { piecesOf, wholeText } from "./pieces.js";

/** A hosted call takes as long as this many tokens, so that a client's "searching…" can be seen. */
const HOSTED_WORK = 30;

/** The event that brings a hosted call's result, or an image. */
export function resultEvent({ event, data }: StreamEvent): EncodedEvent {
  return { event, data, tokens: 0, work: HOSTED_WORK };
}

export function hostedTool(name: string, hosted: Tool["hosted"], more?: Partial<Tool>): Tool {
  return { name, parameters: {}, param: "tools", kind: "hosted", hosted, ...more };
}

/** A hosted call that has been read. `input` is a field of the body, whole or in pieces. */
export function readCall(
  tool: HostedPart["tool"],
  id: unknown,
  input: unknown,
  more?: Partial<HostedPart>,
): HostedPart {
  const text = wholeText(input);
  return { type: "hosted", id: asString(id) ?? "", tool, pieces: text ? [text] : [], ...more };
}

export function readSource(url: unknown, title: unknown, quote?: unknown): Citation {
  return { url: asString(url), title: asString(title), quote: asString(quote) };
}

/** It is decoded only if someone looks: a stream's reader is asked for its parts again and again. */
export function base64File(data: unknown, mediaType?: string): MediaFile {
  return {
    mediaType,
    get bytes(): Buffer {
      // Each delta is encoded by itself, and may end in padding.
      return Buffer.concat(piecesOf(data).map((piece) => Buffer.from(piece, "base64")));
    },
  };
}

export function base64In({ inline }: Pick<CodecContext, "inline">, bytes: Buffer): string {
  return inline?.(bytes) ?? bytes.toString("base64");
}

/** Sound as base64, in up to `count` deltas. Each holds whole samples and no padding, so they can also be joined as text. */
export function audioSlices(bytes: Buffer, count: number): string[] {
  const size = 6 * Math.ceil(bytes.length / Math.max(count, 1) / 6);
  const slices: string[] = [];
  for (let start = 0; start < bytes.length; start += size)
    slices.push(bytes.toString("base64", start, start + size));
  return slices;
}

/** For the formats that have one text: all of an answer's, with its citations moved along. */
export function joinedText(parts: readonly Part[]): TextPart {
  const texts = parts.filter((part): part is TextPart => part.type === "text");
  let offset = 0;
  const citations = texts.flatMap((part) => {
    const before = offset;
    offset += part.pieces.join("").length;
    return placedCitations(part).map((one) => ({ ...one, start: one.start + before, end: one.end + before }));
  });
  return { type: "text", pieces: texts.flatMap(({ pieces }) => pieces), citations };
}

/** Filler for a field that the provider encrypts, or an id that it keeps for a source. */
export function fillerFor({ url, title }: Citation, length: number): string {
  return new Random(url ?? title ?? "").id(length);
}

/** Filler in the form of a signature on reasoning, which clients decode as base64. */
export const signatureFor = (id: string, index: number): string => `Eq${new Random([id, index]).id(86)}`;

/** The same in the form of encrypted content. */
export const encryptedFor = (id: string): string => `gAAAAA${new Random(id).id(86)}`;

export interface PlacedCitation extends Citation {
  readonly start: number;
  readonly end: number;
}

/** A part's citations, each with its stretch. One whose words a limit has cut off is gone. */
export function placedCitations({ pieces, citations }: TextPart): PlacedCitation[] {
  if (!citations) return [];
  const { length } = pieces.join("");
  return citations.flatMap(({ start = 0, end = length, ...source }) =>
    start < length ? { ...source, start, end: Math.min(end, length) } : [],
  );
}

/** For the formats that cite a whole block: a part, cut wherever a citation begins or ends. */
export function citedRuns(part: TextPart): TextPart[] {
  const placed = placedCitations(part);
  if (placed.length === 0) return [{ type: part.type, pieces: part.pieces }];
  const cuts = [...new Set(placed.flatMap(({ start, end }) => [start, end]))].sort((a, b) => b - a);
  const runs: (TextPart & { pieces: string[] })[] = [];
  let at = 0;
  for (let piece of part.pieces) {
    while (piece) {
      if (at === 0 || at === cuts.at(-1)) {
        if (at === cuts.at(-1)) cuts.pop();
        const citations = placed.filter(({ start, end }) => start <= at && at < end);
        runs.push({ type: part.type, pieces: [], citations: citations.length > 0 ? citations : undefined });
      }
      const kept = piece.slice(0, (cuts.at(-1) ?? Number.POSITIVE_INFINITY) - at);
      runs.at(-1)?.pieces.push(kept);
      piece = piece.slice(kept.length);
      at += kept.length;
    }
  }
  return runs;
}

/** Providers count a text in their own units. This turns their offsets into a string's indices, and back. */
export interface TextUnit {
  offsetOf(text: string, index: number): number;
  indexOf(text: string, offset: number): number;
}

export const CHARACTERS: TextUnit = {
  offsetOf: (text, index) => [...text.slice(0, index)].length,
  indexOf: (text, offset) => [...text].slice(0, offset).join("").length,
};

export const UTF8_BYTES: TextUnit = {
  offsetOf: (text, index) => Buffer.byteLength(text.slice(0, index)),
  indexOf: (text, offset) => Buffer.from(text).subarray(0, offset).toString().length,
};

/** A call that a response holds. `input` is its text, whole or in pieces. */
export function readToolPart(id: unknown, name: unknown, input: unknown, isFreeform = false): ToolPart {
  const part: ToolPart = {
    type: "tool",
    id: asString(id) ?? "",
    name: asString(name) ?? "",
    pieces: [...piecesOf(input)],
  };
  return isFreeform ? { ...part, kind: "freeform" } : part;
}

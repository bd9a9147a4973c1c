import type { Citation, TextPart } from "../../core/answer.js";
import type { JsonObject } from "../../support/json.js";
import { asNumber, asObject, objectsIn } from "../common/lenient.js";
import { CHARACTERS, fillerFor, placedCitations, readSource } from "../common/parts.js";
import { wholeText } from "../common/pieces.js";

export const fileIdOf = (source: Citation): string => `file-${fillerFor(source, 22)}`;

/** A text's citations, as Responses has them. */
export function annotationsOf(part: TextPart): JsonObject[] {
  if (!part.citations) return [];
  const text = part.pieces.join("");
  return placedCitations(part).map((citation) => {
    const { url, title = url } = citation;
    const [start_index, end_index] = [citation.start, citation.end].map((index) =>
      CHARACTERS.offsetOf(text, index),
    );
    return url
      ? { type: "url_citation", end_index, start_index, title, url }
      : { type: "file_citation", file_id: fileIdOf(citation), filename: title, index: end_index };
  });
}

/** Those of Responses, or those of Chat, which has each one's fields inside it. */
export function citationsIn(annotations: unknown, content: unknown): Citation[] {
  const indexOf = (offset: unknown): number | undefined =>
    asNumber(offset) === undefined ? undefined : CHARACTERS.indexOf(wholeText(content), offset as number);
  return objectsIn(annotations).map((annotation) => {
    const { url, title, filename, index, start_index, end_index } = asObject(
      annotation.url_citation ?? annotation,
    );
    const source = readSource(url, title ?? filename);
    // A gateway gives zeros where it knows no stretch.
    return (end_index ?? index)
      ? { ...source, start: indexOf(start_index), end: indexOf(end_index ?? index) }
      : source;
  });
}

import type { Citation } from "../../../core/answer.js";
import type { CitableDocument } from "../../../core/prompt.js";
import type { JsonObject } from "../../../support/json.js";
import { asArray, asNumber, asObject, asString, objectsIn } from "../../common/lenient.js";
import { CHARACTERS, fillerFor, readSource } from "../../common/parts.js";
import { contentText } from "../../common/prompt.js";

/** The documents and search results in some messages, tools' results included. */
function sourceBlocks(holders: unknown, found: JsonObject[] = []): JsonObject[] {
  for (const holder of asArray(holders)) {
    const { type, content } = asObject(holder);
    if (type === "document" || type === "search_result") found.push(holder as JsonObject);
    else sourceBlocks(content, found);
  }
  return found;
}

function textOf({ source, content }: JsonObject): string {
  const { type, data, content: blocks = content } = asObject(source);
  return contentText(type === "text" ? data : asArray(blocks).slice(0, 1));
}

/** Citations are on for all of a request's documents, or for none. */
export function readDocuments({ messages }: JsonObject): CitableDocument[] | undefined {
  const blocks = sourceBlocks(messages);
  if (!blocks.some(({ citations }) => asObject(citations).enabled === true)) return undefined;
  return blocks.map((block) => ({ title: asString(block.title), text: textOf(block) }));
}

function locationIn(block: JsonObject, quote: string | undefined): JsonObject {
  const text = textOf(block);
  const cited_text = quote ?? text;
  const { type } = asObject(block.source);
  if (block.type === "search_result" || type === "content") {
    const kind = type === "content" ? "content_block" : "search_result";
    return { type: `${kind}_location`, cited_text, start_block_index: 0, end_block_index: 1 };
  }
  if (block.source && type !== "text")
    return { type: "page_location", cited_text, start_page_number: 1, end_page_number: 2 };
  const start_char_index = CHARACTERS.offsetOf(text, Math.max(text.indexOf(cited_text), 0));
  return {
    type: "char_location",
    cited_text,
    start_char_index,
    end_char_index: start_char_index + [...cited_text].length,
  };
}

/** A citation of the request's document or search result that it names, or else of the web. */
export function citationOf(citation: Citation, request: JsonObject): JsonObject {
  const { url, title, quote, document } = citation;
  const blocks = sourceBlocks(request.messages);
  const named = blocks.find((block) => (url ? block.source === url : block.title === title));
  const block = document === undefined ? named : blocks[document];
  if (url && !block) {
    const encrypted_index = `Eo${fillerFor(citation, 86)}`;
    return {
      type: "web_search_result_location",
      cited_text: quote ?? "",
      url,
      title: title ?? url,
      encrypted_index,
    };
  }
  const location = locationIn(block ?? blocks.find(({ type }) => type === "document") ?? {}, quote);
  const index = block ? blocks.filter(({ type }) => type === block.type).indexOf(block) : 0;
  return block?.type === "search_result"
    ? { ...location, source: block.source, title: block.title, search_result_index: index }
    : { ...location, document_index: index, document_title: title ?? null };
}

export function citationsIn(block: JsonObject): Citation[] {
  return objectsIn(block.citations).map(
    ({ url, source, title, document_title, cited_text, document_index }) => ({
      ...readSource(url ?? source, title ?? document_title, cited_text),
      document: asNumber(document_index),
    }),
  );
}

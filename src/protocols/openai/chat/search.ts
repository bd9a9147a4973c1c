// Web search in Chat, which shows no call: only what the text cites.

import type { Answer, Citation, Part } from "../../../core/answer.js";
import type { Tool } from "../../../core/prompt.js";
import type { JsonObject } from "../../../support/json.js";
import { asArray, asString, objectsIn } from "../../common/lenient.js";
import { hostedTool, joinedText, readSource } from "../../common/parts.js";
import { quotable } from "../../common/shape-wording.js";
import { annotationsOf } from "../annotations.js";

/** OpenAI's search models, Perplexity's, and any of OpenRouter's with `:online`. */
const SEARCHING_MODEL = /-search-(?:preview|api)|(?:^|\/)sonar|:online$/;

export function searchTools({ model, web_search_options, plugins, tools }: JsonObject): Tool[] {
  const isAlwaysUsed =
    web_search_options != null ||
    SEARCHING_MODEL.test(quotable(model)) ||
    objectsIn(plugins).some(({ id }) => id === "web");
  const isOffered =
    isAlwaysUsed || objectsIn(tools).some(({ type }) => /(?:web|browser)_search$/.test(quotable(type)));
  return isOffered ? [hostedTool("web_search", "web_search", { isAlwaysUsed })] : [];
}

const isCited = (part: Part): boolean => part.type === "text" && part.citations !== undefined;

export function chatAnnotations(parts: readonly Part[]): JsonObject[] {
  if (!parts.some(isCited)) return [];
  return annotationsOf(joinedText(parts)).flatMap(({ type, ...url_citation }) =>
    type === "url_citation" ? { type, url_citation } : [],
  );
}

/** For a dialect's fields, where a host lists an answer's sources beside its choices. */
export function sourceValues({ choices }: Answer): JsonObject {
  const parts = choices[0]?.parts ?? [];
  const sources = parts.flatMap(
    (part) => (part.type === "hosted" ? part.sources : part.type === "text" && part.citations) || [],
  );
  const pages = new Map(
    sources.flatMap(({ url, title = url, quote = "" }) =>
      url ? [[url, { title, url, snippet: quote }]] : [],
    ),
  );
  return { sourceUrls: [...pages.keys()], sources: [...pages.values()] };
}

/** The sources that such a host has listed. */
export function listedSources({ search_results, citations }: JsonObject): Citation[] {
  if (search_results)
    return objectsIn(search_results).map(({ url, title, snippet }) => readSource(url, title, snippet));
  return asArray(citations).flatMap((url) => (asString(url) ? readSource(url, undefined) : []));
}

// The tools that Google runs itself. Code shows as parts, and a search or a fetch as a candidate's metadata.
import type { Citation, HostedPart, Part, TextPart } from "../../core/answer.js";
import type { HostedTool, Tool } from "../../core/prompt.js";
import type { JsonObject } from "../../support/json.js";
import { asArray, asNumber, asObject, asString, nonEmpty, objectsIn } from "../common/lenient.js";
import { hostedTool, placedCitations, readCall, readSource, UTF8_BYTES } from "../common/parts.js";
import { wholeText } from "../common/pieces.js";
import { listOf } from "./fields.js";

const KINDS = new Map<string, HostedTool>([
  ["googleSearch", "web_search"],
  ["googleSearchRetrieval", "web_search"],
  ["enterpriseWebSearch", "web_search"],
  ["urlContext", "web_fetch"],
  ["codeExecution", "code_execution"],
  ["fileSearch", "file_search"],
  ["retrieval", "file_search"],
]);
const RETRIEVAL = "URL_RETRIEVAL_STATUS_";

export function hostedTools(tools: unknown): Tool[] {
  const offered = listOf(tools).flatMap((group) => Object.keys(group).filter((name) => group[name]));
  return offered.flatMap((name) => {
    const kind = KINDS.get(name);
    return kind ? hostedTool(kind, kind) : [];
  });
}

export function codeParts({ tool, pieces, output = "", error }: HostedPart): JsonObject[] {
  if (tool !== "code_execution") return [];
  return [
    { executableCode: { language: "PYTHON", code: pieces.join("") } },
    {
      codeExecutionResult: {
        outcome: error === undefined ? "OUTCOME_OK" : "OUTCOME_FAILED",
        output: error ?? output,
      },
    },
  ];
}

/** `next` is the part that follows, which holds the result. */
export function readCode({ executableCode }: JsonObject, next: JsonObject = {}): HostedPart {
  const { id, code } = asObject(executableCode);
  const { outcome = "OUTCOME_OK", output } = asObject(next.codeExecutionResult);
  const result =
    outcome === "OUTCOME_OK" ? { output: asString(output) } : { error: asString(output ?? outcome) };
  return readCall("code_execution", id, code, result);
}

const escapeHtml = (text: string): string => text.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

function chunkOf({ url, title = url, quote }: Citation): JsonObject {
  return url
    ? { web: { uri: url, title } }
    : { retrievedContext: { title, text: quote, fileSearchStore: "fileSearchStores/documents" } };
}

/** A candidate's metadata. `texts` has, for each of its own parts, the text that it was made of. */
export function groundingOf(parts: readonly Part[], texts: readonly (TextPart | undefined)[]): JsonObject {
  const calls = parts.filter((part) => part.type === "hosted");
  const chunks = new Map<unknown, { index: number; chunk: JsonObject }>();
  const indexOf = (source: Citation): number => {
    const key = source.url ?? source.title;
    if (!chunks.has(key)) chunks.set(key, { index: chunks.size, chunk: chunkOf(source) });
    return chunks.get(key)?.index ?? 0;
  };
  for (const { sources = [] } of calls) for (const source of sources) indexOf(source);
  const supports = texts.flatMap((part, partIndex) =>
    (part ? placedCitations(part) : []).map((citation) => {
      const whole = part?.pieces.join("") ?? "";
      const segment = {
        partIndex: partIndex || undefined,
        startIndex: UTF8_BYTES.offsetOf(whole, citation.start) || undefined,
        endIndex: UTF8_BYTES.offsetOf(whole, citation.end),
        text: whole.slice(citation.start, citation.end),
      };
      return { segment, groundingChunkIndices: [indexOf(citation)] };
    }),
  );
  const queries = calls.filter(({ tool }) => tool === "web_search").map(({ pieces }) => pieces.join(""));
  const urlMetadata = calls
    .filter(({ tool }) => tool === "web_fetch")
    .map(({ pieces, error }) => ({
      retrievedUrl: pieces.join(""),
      urlRetrievalStatus: RETRIEVAL + (error === undefined ? "SUCCESS" : "ERROR"),
    }));
  const grounding = {
    searchEntryPoint: nonEmpty(queries) && {
      renderedContent: `<div class="container">${escapeHtml(queries.join(", "))}</div>`,
    },
    groundingChunks: nonEmpty(Array.from(chunks.values(), ({ chunk }) => chunk)),
    groundingSupports: nonEmpty(supports),
    webSearchQueries: nonEmpty(queries),
  };
  return {
    groundingMetadata: chunks.size + queries.length > 0 ? grounding : undefined,
    urlContextMetadata: nonEmpty(urlMetadata) && { urlMetadata },
  };
}

function sourcesIn({ groundingMetadata }: JsonObject): Citation[] {
  return objectsIn(asObject(groundingMetadata).groundingChunks).map(({ web, retrievedContext, maps }) => {
    const { uri, title, text } = asObject(web ?? retrievedContext ?? maps);
    return readSource(uri, title, text);
  });
}

/** The searches and fetches that a candidate's metadata tells of. It does not say which query found what. */
export function readLookups(candidate: JsonObject): HostedPart[] {
  const { groundingMetadata, urlContextMetadata } = candidate;
  if (!groundingMetadata && !urlContextMetadata) return [];
  const { webSearchQueries, retrievalQueries, groundingChunks } = asObject(groundingMetadata);
  const sources = sourcesIn(candidate);
  const searches = asArray(webSearchQueries).map((query, index) =>
    readCall("web_search", "", query, { sources: index === 0 ? sources.filter(({ url }) => url) : [] }),
  );
  const retrieved = sources.filter((_, index) => objectsIn(groundingChunks)[index]?.retrievedContext);
  if (retrieved.length > 0)
    searches.push(readCall("file_search", "", asArray(retrievalQueries)[0], { sources: retrieved }));
  const fetches = objectsIn(asObject(urlContextMetadata).urlMetadata).map(
    ({ retrievedUrl, urlRetrievalStatus: status }) =>
      readCall("web_fetch", "", retrievedUrl, {
        error: status === `${RETRIEVAL}SUCCESS` ? undefined : asString(status),
      }),
  );
  return [...searches, ...fetches];
}

/** The citations of each of a candidate's parts. A stream's offsets count all its text, so the words decide. */
export function readCitations(candidate: JsonObject, parts: readonly JsonObject[]): Citation[][] {
  const supports = objectsIn(asObject(candidate.groundingMetadata).groundingSupports);
  if (supports.length === 0) return [];
  const sources = sourcesIn(candidate);
  const texts = parts.map(({ text, thought }) => (thought ? "" : wholeText(text)));
  const citations = parts.map((): Citation[] => []);
  for (const { segment, groundingChunkIndices } of supports) {
    const { partIndex, startIndex, text } = asObject(segment);
    const words = asString(text) ?? "";
    const named = asNumber(partIndex) ?? 0;
    const place = texts[named]?.includes(words) ? named : texts.findIndex((whole) => whole.includes(words));
    const whole = texts[place] ?? "";
    const told = UTF8_BYTES.indexOf(whole, asNumber(startIndex) ?? 0);
    const start = whole.startsWith(words, told) ? told : whole.indexOf(words);
    const stretch = words && place >= 0 ? { start, end: start + words.length } : {};
    for (const index of asArray(groundingChunkIndices)) {
      const source = sources[asNumber(index) ?? -1];
      if (source)
        citations[place < 0 ? texts.findLastIndex(Boolean) : place]?.push({ ...source, ...stretch });
    }
  }
  return citations;
}

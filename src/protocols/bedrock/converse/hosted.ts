// Citations, and the system tools that Bedrock runs for Nova's models.

import type { Citation, HostedPart, Part, TextPart } from "../../../core/answer.js";
import type { CitableDocument, HostedTool, Tool } from "../../../core/prompt.js";
import type { JsonObject } from "../../../support/json.js";
import { asNumber, asObject, asString, objectsIn, parseObject } from "../../common/lenient.js";
import { CHARACTERS, citedRuns, hostedTool, readCall, readSource } from "../../common/parts.js";
import { InputPieces, jsonPieces, Pieces } from "../../common/pieces.js";
import { contentText } from "../../common/prompt.js";

/** By each tool's name: its kind, and the one field of its input. */
const SYSTEM_TOOLS = new Map<unknown, { tool: HostedTool; field: string }>([
  ["nova_grounding", { tool: "web_search", field: "query" }],
  ["nova_code_interpreter", { tool: "code_execution", field: "snippet" }],
]);

export function systemTools({ toolConfig }: JsonObject): Tool[] {
  return objectsIn(asObject(toolConfig).tools).flatMap(({ systemTool }) => {
    const { name } = asObject(systemTool);
    const known = SYSTEM_TOOLS.get(name);
    return known ? hostedTool(String(name), known.tool) : [];
  });
}

/** None for a tool that is not on offer: its client would take the call for one of its own. */
export function hostedBlocks(
  { id, tool, pieces, output = "", error }: HostedPart,
  request: JsonObject,
): JsonObject[] {
  const name = systemTools(request).find(({ hosted }) => hosted === tool)?.name;
  const field = SYSTEM_TOOLS.get(name)?.field;
  if (!field) return [];
  const toolUseId = `tooluse_${id}`;
  const input = new InputPieces([JSON.stringify({ [field]: pieces.join("") })]);
  const isError = error !== undefined;
  const result =
    tool === "web_search"
      ? { text: error ?? "[HIDDEN]" }
      : { json: { stdOut: output, stdErr: error ?? "", exitCode: Number(isError), isError } };
  return [
    { toolUse: { input, name, toolUseId, type: "server_tool_use" } },
    {
      toolResult: {
        content: [result],
        status: isError ? "error" : "success",
        toolUseId,
        type: `${name}_result`,
      },
    },
  ];
}

export function readHostedCall(
  { toolUseId, name, input }: JsonObject,
  blocks: readonly JsonObject[],
): HostedPart {
  const { content, status } =
    blocks.map(({ toolResult }) => asObject(toolResult)).find((one) => one.toolUseId === toolUseId) ?? {};
  const { stdOut, stdErr } = asObject(objectsIn(content)[0]?.json);
  const result =
    status === "error" ? { error: asString(stdErr) ?? contentText(content) } : { output: asString(stdOut) };
  const json = jsonPieces(input).text;
  const known = SYSTEM_TOOLS.get(name);
  if (!known) return readCall("other", toolUseId, json, { name: asString(name), ...result });
  return readCall(known.tool, toolUseId, parseObject(json)?.[known.field], result);
}

function documentsIn({ messages }: JsonObject): JsonObject[] {
  const blocks = objectsIn(messages).flatMap(({ content }) => objectsIn(content));
  return objectsIn(blocks.map(({ document }) => document));
}

function textOf({ source }: JsonObject): string {
  const { text, content } = asObject(source);
  return contentText(text ?? content);
}

export function readDocuments(request: JsonObject): CitableDocument[] | undefined {
  const documents = documentsIn(request);
  if (!documents.some(({ citations }) => asObject(citations).enabled === true)) return undefined;
  return documents.map((document) => ({ title: asString(document.name), text: textOf(document) }));
}

function citationOf({ url, title, quote, document }: Citation, request: JsonObject): JsonObject {
  const sourceContent = quote === undefined ? undefined : [{ text: quote }];
  if (url) return { location: { web: { domain: URL.parse(url)?.hostname, url } }, sourceContent, title };
  const documents = documentsIn(request);
  const documentIndex =
    document ??
    Math.max(
      documents.findIndex(({ name }) => name === title),
      0,
    );
  const text = textOf(documents[documentIndex] ?? {});
  const start = CHARACTERS.offsetOf(text, Math.max(text.indexOf(quote ?? ""), 0));
  const location = text
    ? { documentChar: { documentIndex, start, end: start + [...(quote ?? text)].length } }
    : { documentPage: { documentIndex, start: 1, end: 2 } };
  return { location, sourceContent, title };
}

/** Text that cites a document is held by its citations. A web page is cited in a block after the text. */
export function textBlocks(part: TextPart, request: JsonObject): JsonObject[] {
  return citedRuns(part).flatMap(({ pieces, citations: cited }): JsonObject[] => {
    const block = { text: new Pieces(pieces) };
    if (!cited) return [block];
    const citations = cited.map((citation) => citationOf(citation, request));
    return cited.some(({ url }) => url)
      ? [block, { citationsContent: { citations } }]
      : [{ citationsContent: { citations, content: [block] } }];
  });
}

export function citationsIn({ citationsContent }: JsonObject): Citation[] {
  return objectsIn(asObject(citationsContent).citations).map(({ location, title, source, sourceContent }) => {
    const { url, documentIndex } = asObject(Object.values(asObject(location))[0]);
    return {
      ...readSource(url ?? source, title, contentText(sourceContent) || undefined),
      document: asNumber(documentIndex),
    };
  });
}

/** Gives the citations of a block that has no text to the text before it. */
export function citeLastText(parts: Part[], citations: readonly Citation[]): void {
  const index = parts.findLastIndex(({ type }) => type === "text");
  const text = parts[index] as TextPart | undefined;
  if (text) parts[index] = { ...text, citations: [...(text.citations ?? []), ...citations] };
}

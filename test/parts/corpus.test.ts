import { describe, expect, test } from "vitest";
import { framingOf, splitBody } from "../../src/framing/index.js";
import { decodeBody } from "../../src/protocols/plain-answer.js";
import { StreamFollower } from "../../src/protocols/stream-follower.js";
import { cloudExchanges, exchanges, hasCorpus, wideExchanges } from "../support/corpus.js";
import { operationAt, operationOf } from "../support/operations.js";

const parsed = (body) => (typeof body === "string" ? JSON.parse(body) : body);

function read({ provider, source, request, response }) {
  const [path, query] = request.path.split("?");
  const asked = {
    provider,
    method: "POST",
    path,
    query: Object.fromEntries(new URLSearchParams(query)),
    body: parsed(request.body),
  };
  const own = provider && operationOf(asked);
  const operation = own?.codec ? own : operationAt(path, asked.body);
  const bytes = response.base64 ? Buffer.from(response.base64, "base64") : Buffer.from(response.body);
  const type =
    response.type ||
    response.headers?.["content-type"] ||
    (bytes.toString().startsWith("data:") ? "text/event-stream" : "application/json");
  const head = { status: 200, headers: { "content-type": type } };
  const framing = framingOf(head, operation.framing);
  const follower = framing && new StreamFollower(framing, operation);
  if (follower) for (const frame of splitBody(bytes, framing)) follower.push(frame);
  const decoded = follower
    ? follower.reader?.decoded()
    : operation.codec && decodeBody(operation.codec, head, bytes);
  return {
    name: `${path} ${JSON.stringify(source)}`,
    parts: decoded?.choices.flatMap(({ parts }) => parts) ?? [],
  };
}

const calls = (tool) => (part) => part.type === "hosted" && (tool === undefined || tool.includes(part.tool));
const cites = (field) => (part) => part.citations?.some((citation) => citation[field] !== undefined);

describe.skipIf(!hasCorpus)("real replies decode to their parts", () => {
  const replies = [...wideExchanges(), ...exchanges, ...cloudExchanges]
    .filter(({ response }) => response.status === 200)
    .map((exchange) => ({
      exchange,
      text: exchange.response.body ?? Buffer.from(exchange.response.base64, "base64").toString(),
    }));

  test.each([
    [/"type": ?"web_search_call"/, calls(["web_search", "web_fetch"]), 12],
    [/"type": ?"server_tool_use"/, calls(), 20],
    [/"type": ?"web_search_result"/, (part) => part.sources?.[0]?.url, 15],
    [/"type": ?"web_fetch_result"/, (part) => part.tool === "web_fetch" && part.output, 1],
    [
      /code_execution_result"|"codeExecutionResult"/,
      (part) => part.tool === "code_execution" && part.output && part.pieces[0],
      6,
    ],
    [/"type": ?"mcp_list_tools"/, (part) => part.name === "mcp_list_tools", 2],
    [
      /"url_citation"|"web_search_result_location"|"groundingSupports"|"search_results":\[\{|"location":\{"web"/,
      cites("url"),
      50,
    ],
    [
      /"(?:char|page|search_result)_location"|"document(?:Page|Char|Chunk)"|"searchResultLocation"/,
      cites("quote"),
      8,
    ],
    [/"citations":\[\{"start"|"type":"citation-start"/, cites("start"), 9],
    [/"webSearchQueries"/, calls(["web_search"]), 8],
    [/"urlMetadata"/, calls(["web_fetch"]), 4],
    [/"b64_json"|"audio_data"/, (part) => part.file?.bytes.length > 1000, 2],
  ])("%s", (mark, isExpected, atLeast) => {
    const found = replies.filter(({ text }) => mark.test(text)).map(({ exchange }) => read(exchange));
    expect(found.filter(({ parts }) => !parts.some(isExpected)).map(({ name }) => name)).toEqual([]);
    expect(found.length).toBeGreaterThanOrEqual(atLeast);
    for (const { pieces, citations = [] } of found.flatMap(({ parts }) => parts))
      for (const { start = 0, end = start } of citations)
        expect(start <= end && end <= pieces.join("").length).toBe(true);
  });
});

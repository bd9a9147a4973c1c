// The blocks of the tools that Anthropic runs itself: a call, and then its result.

import type { HostedPart } from "../../../core/answer.js";
import type { JsonObject } from "../../../support/json.js";
import { asObject, asString, objectsIn, parseObject } from "../../common/lenient.js";
import { fillerFor, readCall, readSource } from "../../common/parts.js";
import { InputPieces, jsonPieces } from "../../common/pieces.js";
import { contentText } from "../../common/prompt.js";
import { quotable } from "../../common/shape-wording.js";
import { isoTime } from "../../common/time.js";
import { PYTHON_ONLY } from "./tools.js";

/** By each tool's name in a block: its kind, and the one field of its input. */
const SERVER_TOOLS = new Map<unknown, { tool: HostedPart["tool"]; field: string }>([
  ["web_search", { tool: "web_search", field: "query" }],
  ["web_fetch", { tool: "web_fetch", field: "url" }],
  ["code_execution", { tool: "code_execution", field: "code" }],
  ["bash_code_execution", { tool: "code_execution", field: "command" }],
]);
const ERROR_CODE = /^[a-z_]+$/;

function resultOf(part: HostedPart, name: string, created: number): unknown {
  const { tool, sources = [], output = "", error } = part;
  if (tool === "code_execution")
    return {
      type: `${name}_result`,
      stdout: output,
      stderr: error ?? "",
      return_code: Number(error !== undefined),
      content: [],
    };
  if (error !== undefined)
    return { type: `${name}_tool_result_error`, error_code: ERROR_CODE.test(error) ? error : "unavailable" };
  if (tool === "web_search") {
    return sources.map((source) => ({
      type: "web_search_result",
      title: source.title ?? source.url,
      url: source.url ?? "",
      encrypted_content: `Eq${fillerFor(source, 86)}`,
      page_age: null,
    }));
  }
  return {
    type: "web_fetch_result",
    url: part.pieces.join(""),
    retrieved_at: isoTime(created),
    content: {
      type: "document",
      source: { type: "text", media_type: "text/plain", data: output },
      title: null,
    },
  };
}

/** None for a file search, which Anthropic lacks. */
export function hostedBlocks(part: HostedPart, created: number, request: JsonObject): JsonObject[] {
  const { tool, pieces, output = "", error } = part;
  const bareId = part.id.replace(/^[a-z]*toolu_/, "");
  if (tool === "mcp") {
    const id = `mcptoolu_${bareId}`;
    const content = [{ type: "text", text: error ?? output }];
    return [
      { type: "mcp_tool_use", id, name: part.name, input: new InputPieces(pieces), server_name: part.server },
      { type: "mcp_tool_result", tool_use_id: id, is_error: error !== undefined, content },
    ];
  }
  const runsShell =
    tool === "code_execution" && !objectsIn(request.tools).some(({ type }) => type === PYTHON_ONLY);
  const name = runsShell ? "bash_code_execution" : tool;
  const field = SERVER_TOOLS.get(name)?.field;
  if (!field) return [];
  const id = `srvtoolu_${bareId}`;
  const json = [`{"${field}": "`, ...pieces.map((piece) => JSON.stringify(piece).slice(1, -1)), '"}'];
  return [
    { type: "server_tool_use", id, name, input: new InputPieces(json) },
    {
      type: `${name}_tool_result`,
      tool_use_id: id,
      content: resultOf(part, name, created),
      caller: tool === "code_execution" ? undefined : { type: "direct" },
    },
  ];
}

function readResult({ content, is_error }: JsonObject): Partial<HostedPart> {
  const { error_code, stdout, stderr, return_code, content: page } = asObject(content);
  if (is_error) return { error: contentText(content) };
  if (error_code) return { error: quotable(error_code) };
  if (stdout !== undefined)
    return { output: asString(stdout), error: return_code ? asString(stderr) : undefined };
  const found = objectsIn(content).filter(({ url }) => url);
  if (found.length > 0) return { sources: found.map(({ url, title }) => readSource(url, title)) };
  const { type, data } = asObject(asObject(page).source);
  return { output: type === "text" ? asString(data) : contentText(content) || undefined };
}

/** The call that a block makes, with the result that `results` has for it. Unset for any other block. */
export function readHostedBlock(
  block: JsonObject,
  results?: ReadonlyMap<unknown, JsonObject>,
): HostedPart | undefined {
  const { type, id, input } = block;
  if (type !== "server_tool_use" && type !== "mcp_tool_use") return undefined;
  const json = jsonPieces(input).text;
  const result = readResult(results?.get(id) ?? {});
  const name = asString(block.name);
  if (type === "mcp_tool_use")
    return readCall("mcp", id, json, { name, server: asString(block.server_name), ...result });
  const known = SERVER_TOOLS.get(name);
  if (!known) return readCall("other", id, json, { name, ...result });
  return readCall(known.tool, id, parseObject(json)?.[known.field], result);
}

/** The fields of a body that tell of its hosted calls. */
export function hostedFields(
  calls: readonly HostedPart[],
  id: string,
  created: number,
): { container?: JsonObject; counts?: JsonObject } {
  if (calls.length === 0) return {};
  const countOf = (kind: string): number => calls.filter(({ tool }) => tool === kind).length;
  const expires_at = isoTime(created + 3600);
  return {
    container: countOf("code_execution") > 0 ? { id: `container_${id}`, expires_at } : undefined,
    counts: { web_search_requests: countOf("web_search"), web_fetch_requests: countOf("web_fetch") },
  };
}

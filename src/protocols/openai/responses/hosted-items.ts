// The output items of the tools that OpenAI runs itself.
import type { HostedPart, ImagePart, Part } from "../../../core/answer.js";
import { imageOf } from "../../../media/image.js";
import type { JsonObject } from "../../../support/json.js";
import { asArray, asObject, asString, errorMessage, objectsIn } from "../../common/lenient.js";
import { base64File, readCall, readSource } from "../../common/parts.js";
import { Pieces } from "../../common/pieces.js";
import { fileIdOf } from "../annotations.js";
import { readImageOptions } from "../media/image-spec.js";
import { readClientCall } from "./client-items.js";

const TOP_SCORE = 0.9;

export function toolOfType({ tools }: JsonObject, type: string): JsonObject {
  return objectsIn(tools).find((tool) => tool.type === type) ?? {};
}

export function imageItem(part: ImagePart, suffix: string, request: JsonObject): JsonObject {
  const options = readImageOptions(toolOfType(request, "image_generation"));
  const { bytes, mediaType } = imageOf(part, options);
  return {
    id: `ig_${suffix}`,
    type: "image_generation_call",
    status: "completed",
    ...options.shown,
    output_format: mediaType.split("/")[1],
    result: bytes.toString("base64"),
    revised_prompt: part.pieces.join(""),
  };
}

/** A result is sent only if the request's `include` names it. */
export function hostedItem(part: HostedPart, suffix: string, request: JsonObject): JsonObject | undefined {
  const { name, server: server_label, sources = [], output, error } = part;
  const input = new Pieces(part.pieces);
  const status = error === undefined ? "completed" : "failed";
  const includes = (field: string): boolean => asArray(request.include).includes(field);
  switch (part.tool) {
    case "web_search": {
      const found = includes("web_search_call.action.sources")
        ? sources.map(({ url }) => ({ type: "url", url }))
        : undefined;
      const action = { type: "search", queries: [input.text], query: input.text, sources: found };
      return { id: `ws_${suffix}`, type: "web_search_call", status, action };
    }
    case "web_fetch":
      return {
        id: `ws_${suffix}`,
        type: "web_search_call",
        status,
        action: { type: "open_page", url: input.text },
      };
    case "file_search": {
      const found = sources.map((source, rank) => ({
        attributes: {},
        file_id: fileIdOf(source),
        filename: source.title ?? source.url,
        score: TOP_SCORE / (rank + 1),
        text: source.quote ?? "",
      }));
      const results = includes("file_search_call.results") ? found : null;
      return { id: `fs_${suffix}`, type: "file_search_call", status, queries: [input.text], results };
    }
    case "code_execution": {
      const logs = error ?? output;
      return {
        id: `ci_${suffix}`,
        type: "code_interpreter_call",
        status,
        code: input,
        container_id:
          asString(toolOfType(request, "code_interpreter").container) ?? `cntr_${suffix.slice(0, -2)}`,
        outputs: includes("code_interpreter_call.outputs") ? (logs ? [{ type: "logs", logs }] : []) : null,
      };
    }
    case "mcp":
      if (part.needsApproval)
        return {
          id: `mcpr_${suffix}`,
          type: "mcp_approval_request",
          arguments: input.text,
          name,
          server_label,
        };
      return {
        id: `mcp_${suffix}`,
        type: "mcp_call",
        status,
        approval_request_id: part.approvalId ?? null,
        arguments: input,
        error: error ?? null,
        name,
        output: error === undefined ? (output ?? "") : null,
        server_label,
      };
    default:
      return undefined;
  }
}

/** OpenAI lists a server's tools once in a conversation. We know only those that the answer calls. */
export function toolLists(parts: readonly Part[], answerId: string, request: JsonObject): JsonObject[] {
  const calls = parts.filter((part): part is HostedPart => part.type === "hosted" && part.tool === "mcp");
  if (calls.length === 0 || request.previous_response_id) return [];
  const listed = objectsIn(request.input).map(
    ({ type, server_label }) => type === "mcp_list_tools" && server_label,
  );
  const servers = [...new Set(calls.map(({ server }) => server))].filter(
    (server) => !listed.includes(server),
  );
  return servers.map((server_label, index) => ({
    id: `mcpl_${answerId}e${index}`,
    type: "mcp_list_tools",
    server_label,
    tools: [...new Set(calls.filter(({ server }) => server === server_label).map(({ name }) => name))].map(
      (name) => ({
        annotations: { read_only: false },
        description: "",
        input_schema: { type: "object", properties: {} },
        name,
      }),
    ),
  }));
}

export function readHostedItem(item: JsonObject): Part | undefined {
  const { id, type } = item;
  const error = errorMessage(item.error) ?? (item.status === "failed" ? "failed" : undefined);
  const server = asString(item.server_label);
  switch (type) {
    case "web_search_call": {
      const { query, queries, url, sources: found } = asObject(item.action);
      if (url !== undefined) return readCall("web_fetch", id, url, { error });
      const sources = objectsIn(found).map((source) => readSource(source.url, source.title));
      return readCall("web_search", id, query ?? asArray(queries)[0], { sources, error });
    }
    case "file_search_call": {
      const sources = objectsIn(item.results).map(({ filename, text }) =>
        readSource(undefined, filename, text),
      );
      return readCall("file_search", id, asArray(item.queries)[0], { sources, error });
    }
    case "code_interpreter_call": {
      const output = objectsIn(item.outputs)
        .map(({ logs }) => asString(logs) ?? "")
        .join("");
      return readCall("code_execution", id, item.code, { output, error });
    }
    case "mcp_call":
      return readCall("mcp", id, item.arguments, {
        name: asString(item.name),
        server,
        output: asString(item.output),
        error,
      });
    case "mcp_approval_request":
      return readCall("mcp", id, item.arguments, { name: asString(item.name), server, needsApproval: true });
    case "mcp_list_tools": {
      const output = objectsIn(item.tools)
        .map(({ name }) => name)
        .join(", ");
      return readCall("other", id, "", { name: type, server, output, error });
    }
    case "image_generation_call": {
      const file = base64File(item.result, `image/${asString(item.output_format) ?? "png"}`);
      return { type: "image", pieces: [asString(item.revised_prompt) ?? ""], file };
    }
    default: {
      const call = readClientCall(item);
      return call && readCall("other", call.id, call.arguments, { name: call.name });
    }
  }
}

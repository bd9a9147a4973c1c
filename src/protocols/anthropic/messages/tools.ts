import type { JsonObject } from "../../../core/json.js";
import type { Tool } from "../../../core/prompt.js";
import { asString, objectsIn } from "../../common/lenient.js";
import { functionTool } from "../../common/prompt.js";

interface DefinedTool {
  /** The fields of a call that does the least. A string is that field's value. */
  readonly input: Record<string, string | undefined>;
  /** Set if Anthropic runs it: the content of a result that holds nothing. */
  readonly result?: unknown;
}

/** The tools that Anthropic defines, by their `type` less its date. */
const DEFINED = new Map<string, DefinedTool>([
  ["bash", { input: { command: undefined } }],
  ["text_editor", { input: { command: "view", path: undefined } }],
  ["memory", { input: { command: "view", path: "/memories" } }],
  ["computer", { input: { action: "cursor_position" } }],
  ["web_search", { input: { query: undefined }, result: [] }],
  [
    "web_fetch",
    {
      input: { url: undefined },
      result: { type: "web_fetch_tool_result_error", error_code: "url_not_accessible" },
    },
  ],
  [
    "code_execution",
    {
      input: { code: undefined },
      result: { type: "code_execution_result", stdout: "", stderr: "", return_code: 0, content: [] },
    },
  ],
]);

export function readTools(tools: unknown): Tool[] {
  return objectsIn(tools).flatMap((tool, index): Tool[] => {
    const { name } = tool;
    const type = asString(tool.type) ?? "custom";
    if (type === "custom") return functionTool(tool, `tools[${index}].input_schema`);
    const defined = DEFINED.get(type.replace(/_\d{8}$/, ""));
    if (!defined || typeof name !== "string") return [];
    const fields = Object.entries(defined.input).map(([field, value]) => [
      field,
      { type: "string", const: value },
    ]);
    const parameters = {
      type: "object",
      properties: Object.fromEntries(fields),
      required: Object.keys(defined.input),
    };
    return [{ name, parameters, param: `tools[${index}]`, kind: defined.result ? "hosted" : "built-in" }];
  });
}

/** The blocks of a call that Anthropic runs itself. Its name is fixed, and is its type's. */
export function hostedBlocks(callId: string, name: string, input: unknown): JsonObject[] {
  const id = callId.replace(/^toolu_/, "srvtoolu_");
  return [
    { type: "server_tool_use", id, name, input },
    { type: `${name}_tool_result`, tool_use_id: id, content: DEFINED.get(name)?.result ?? [] },
  ];
}

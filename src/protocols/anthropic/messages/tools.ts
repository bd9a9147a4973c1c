import type { HostedTool, Tool } from "../../../core/prompt.js";
import type { JsonObject } from "../../../support/json.js";
import { asArray, asObject, asString, objectsIn } from "../../common/lenient.js";
import { hostedTool } from "../../common/parts.js";
import { functionTool } from "../../common/prompt.js";

/**
 * The tools that Anthropic defines and the client runs, by their `type` less its date, with the fields of a call
 * that does the least. A string is that field's value.
 */
const BUILT_IN = new Map<string, Record<string, string | undefined>>([
  ["bash", { command: undefined }],
  ["text_editor", { command: "view", path: undefined }],
  ["memory", { command: "view", path: "/memories" }],
  ["computer", { action: "cursor_position" }],
]);
const HOSTED: readonly string[] = ["web_search", "web_fetch", "code_execution"] satisfies HostedTool[];
/** Later versions run shell commands. */
export const PYTHON_ONLY = "code_execution_20250522";

function readTool(tool: JsonObject, index: number): Tool[] {
  const { name } = tool;
  const type = asString(tool.type) ?? "custom";
  if (type === "custom") return functionTool(tool, `tools[${index}].input_schema`);
  if (typeof name !== "string") return [];
  const family = type.replace(/_\d{8}$/, "");
  if (family === "code_execution" && type !== PYTHON_ONLY)
    return [hostedTool(name, family, { parameters: { default: 'python3 -c "print(1 + 1)"' } })];
  if (HOSTED.includes(family)) return [hostedTool(name, family as HostedTool)];
  const input = BUILT_IN.get(family);
  if (!input) return [];
  const fields = Object.entries(input).map(([field, value]) => [field, { type: "string", const: value }]);
  const parameters = { type: "object", properties: Object.fromEntries(fields), required: Object.keys(input) };
  return [{ name, parameters, param: `tools[${index}]`, kind: "built-in" }];
}

function readServer({ name, tool_configuration }: JsonObject, tools: readonly JsonObject[]): Tool {
  const configs = asObject(tools.find(({ mcp_server_name }) => mcp_server_name === name)?.configs);
  const enabled = Object.keys(configs).filter((member) => asObject(configs[member]).enabled !== false);
  const allowed = asArray(asObject(tool_configuration).allowed_tools).flatMap((tool) => asString(tool) ?? []);
  return hostedTool(asString(name) ?? "", "mcp", { members: [...enabled, ...allowed] });
}

export function readTools(request: JsonObject): Tool[] {
  const tools = objectsIn(request.tools);
  return tools
    .flatMap(readTool)
    .concat(objectsIn(request.mcp_servers).map((server) => readServer(server, tools)));
}

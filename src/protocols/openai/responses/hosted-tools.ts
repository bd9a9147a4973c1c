// The tools that OpenAI runs itself, as a request offers them.

import type { Prompt, Tool } from "../../../core/prompt.js";
import type { JsonObject } from "../../../support/json.js";
import { asArray, asObject, asString, objectsIn } from "../../common/lenient.js";
import { hostedTool } from "../../common/parts.js";
import { textCallOf } from "../../common/prompt.js";
import { quotable } from "../../common/shape-wording.js";

const KINDS = new Map<unknown, Tool["hosted"]>([
  ["web_search", "web_search"],
  ["file_search", "file_search"],
  ["code_interpreter", "code_execution"],
  ["image_generation", "image_generation"],
  ["mcp", "mcp"],
]);

/** The name of a hosted tool, or of a reference to one: its type less any version, or an MCP server's label. */
export function hostedName({ type, server_label }: JsonObject): string | undefined {
  const name = asString(type)?.replace(/(?:_preview)?(?:_\d{4}_\d\d_\d\d)?$/, "");
  if (!KINDS.has(name)) return undefined;
  return name === "mcp" ? (asString(server_label) ?? name) : name;
}

function namesIn(filter: unknown): string[] {
  return asArray(asObject(filter).tool_names ?? filter).flatMap((name) => asString(name) ?? []);
}

export function readHostedTool(tool: JsonObject, choice: JsonObject): Tool[] {
  const name = hostedName(tool);
  if (name === undefined) return [];
  if (tool.type !== "mcp") return [hostedTool(name, KINDS.get(name))];
  const { allowed_tools, require_approval: approval } = tool;
  const members = namesIn(choice.type === "mcp" && choice.name ? [choice.name] : allowed_tools);
  const needsApproval = (member: string): boolean =>
    approval !== "never" && !namesIn(asObject(approval).never).includes(member);
  return [hostedTool(name, "mcp", { members, needsApproval })];
}

/** Set if the input ends with the client's decisions on MCP calls. */
export function readApprovals(input: unknown): Prompt["resumed"] {
  if (asObject(asArray(input).at(-1)).type !== "mcp_approval_response") return undefined;
  const items = objectsIn(input);
  const decisions = items.slice(items.findLastIndex(({ type }) => type !== "mcp_approval_response") + 1);
  const approvedIds = new Set(
    decisions.map(({ approve, approval_request_id: id }) => approve === true && id),
  );
  const approved = items
    .filter(({ type, id }) => type === "mcp_approval_request" && approvedIds.has(id))
    .map(({ id, name, server_label, arguments: json }) => ({
      ...textCallOf(quotable(id), name, asString(json) ?? "{}"),
      server: asString(server_label) ?? "",
    }));
  return { approved };
}

import type { JsonObject } from "../../support/json.js";
import { asArray, objectsIn } from "./lenient.js";

const STATE_FIELDS = ["previous_response_id", "conversation", "container", "cachedContent"];

/**
 * Why a generation request is not safe to send a second time, or would not get the same kind of answer.
 * It is one list for all protocols, as compatible APIs borrow each other's fields.
 */
export function reasonNotToRepeat(body: JsonObject): string | undefined {
  if (body.background) return "it would start a background job";
  const isReference = objectsIn(body.input).some(({ type }) => type === "item_reference");
  const state = STATE_FIELDS.find((name) => body[name]) ?? (isReference ? "item_reference" : undefined);
  if (state) return `it depends on what the provider has stored (${state})`;
  const hasRemoteTools =
    asArray(body.mcp_servers).length > 0 ||
    objectsIn(body.tools).some(({ type, mcpServers }) => type === "mcp" || mcpServers);
  return hasRemoteTools ? "the provider would run remote (MCP) tools, which may change something" : undefined;
}

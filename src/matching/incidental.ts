import { isObject } from "../core/json.js";
import { lazy } from "../core/lazy.js";
import type { Comparable } from "./comparable.js";
import { IgnoredPaths, type Path } from "./ignore.js";

const ITEM_ID = "input.*.id";
/** Gemini and Ollama may give a call no id, and clients then make one up. */
const GEMINI_CALL_IDS = ["contents.*.parts.*.functionCall.id", "contents.*.parts.*.functionResponse.id"];
const OLLAMA_CALL_IDS = ["messages.*.tool_calls.*.id", "messages.*.tool_call_id"];

/** In the formats that we know, these cannot change the answer. */
const INCIDENTAL_FIELDS = new IgnoredPaths([
  "prompt_cache_key",
  "client_metadata",
  "metadata",
  "user",
  "safety_identifier",
  ITEM_ID,
  ...GEMINI_CALL_IDS,
  ...OLLAMA_CALL_IDS,
]);

/** The entry that covers a path in this format, whatever the request holds there. */
export function incidentalEntry(path: Path, format: string | undefined): string | undefined {
  const entry = INCIDENTAL_FIELDS.covering(path);
  return entry && OLLAMA_CALL_IDS.includes(entry) && !format?.startsWith("ollama") ? undefined : entry;
}

/** The name of the incidental field at a path, if it is one. */
export function incidentalField(
  path: Path,
  { body }: Comparable,
  format: string | undefined,
): string | undefined {
  const entry = incidentalEntry(path, format);
  if (entry !== ITEM_ID) return entry;
  // The id of an item that brings nothing of its own says which stored item is meant.
  const item = isObject(body) && Array.isArray(body.input) ? body.input[path[2] as number] : undefined;
  return isObject(item) && (item.role || item.call_id) ? entry : undefined;
}

/** What Codex writes about the run itself, in the words around it, so that no user's text is taken for it. */
export const runDetailPattern = lazy(
  () =>
    new RegExp(
      [
        String.raw`Chunk ID: [0-9a-f]{6}\nWall time: [\d.]+ seconds`,
        String.raw`Wall time: [\d.]+ seconds(?=\n(?:Output|Total output lines):)`,
        String.raw`Original token count: \d+(?=\nOutput:)`,
        String.raw`"duration_seconds":[\d.]+(?=\}\}$)`,
        String.raw`<timezone>[\w/+-]+</timezone>(?=\s*<(?:filesystem|network|subagents|/environment_context))`,
      ].join("|"),
      "g",
    ),
);

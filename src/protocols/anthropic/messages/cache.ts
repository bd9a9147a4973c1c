import type { Prompt } from "../../../core/prompt.js";
import { BYTES_PER_TOKEN, toolText } from "../../../core/tokens.js";
import { fingerprint } from "../../../support/fingerprint.js";
import type { JsonObject } from "../../../support/json.js";
import { stringifyExact } from "../../../support/json-text.js";
import type { CachePrefix } from "../../codec.js";
import { textFileBytes } from "../../common/files.js";
import { asObject, asString, objectsIn } from "../../common/lenient.js";
import { contentText } from "../../common/prompt.js";
import type { ModelFacts } from "../../models/facts.js";
import { readTools } from "./tools.js";

const LEAST_TOKENS = 1024;
/** How many blocks before a breakpoint are searched for an earlier entry. */
const LOOKBACK = 20;
const KEEP_MS = 5 * 60_000;
const LONG_KEEP_MS = 3_600_000;

export interface PlacedBlock {
  readonly block: JsonObject;
  /** `tools`, `system`, or its message's role. */
  readonly holder: unknown;
}

/** Every block of a request, in the order in which it is cached. */
export function blocksInOrder({ tools, system, messages }: JsonObject): PlacedBlock[] {
  const blocks: PlacedBlock[] = [];
  const add = (holder: unknown, content: unknown): void => {
    if (typeof content === "string") blocks.push({ holder, block: { type: "text", text: content } });
    else for (const block of objectsIn(content)) blocks.push({ holder, block });
  };
  add("tools", tools);
  add("system", system);
  for (const { role, content } of objectsIn(messages)) add(role, content);
  return blocks;
}

/** As `inputTokens` counts it. */
function bytesOf({ holder, block }: PlacedBlock): number {
  if (holder === "tools")
    return Buffer.byteLength(
      readTools({ tools: [block] })
        .map(toolText)
        .join(""),
    );
  const text =
    block.type === "tool_use" ? block.name + stringifyExact(block.input ?? {}) : asString(block.text);
  if (text !== undefined) return Buffer.byteLength(text);
  return (
    textFileBytes([block]) +
    (block.type === "tool_result" ? Buffer.byteLength(contentText(block.content)) : 0)
  );
}

/** Anthropic caches up to each block that is marked with `cache_control`, if that is long enough. */
export function cachePrefixes(
  request: JsonObject,
  prompt: Prompt,
  model: ModelFacts | undefined,
): CachePrefix[] {
  const blocks = blocksInOrder(request);
  const marks = blocks.map(
    ({ block }, index) => block.cache_control ?? (index === blocks.length - 1 && request.cache_control),
  );
  const end = marks.findLastIndex(Boolean) + 1;
  const prefixes: CachePrefix[] = [];
  let key = fingerprint(model?.snapshot ?? prompt.model);
  let bytes = (prompt.addedTokens ?? 0) * BYTES_PER_TOKEN;
  // A change to these leaves the tools and the system prompt cached, but not the messages.
  const settings = fingerprint([request.tool_choice, request.thinking]);
  for (const [index, placed] of blocks.slice(0, end).entries()) {
    const { holder, block } = placed;
    const isMessage = holder === "user" || holder === "assistant";
    key = fingerprint([key, holder, isMessage && settings, { ...block, cache_control: undefined }]);
    bytes += bytesOf(placed);
    const tokens = Math.floor(bytes / BYTES_PER_TOKEN);
    if (
      tokens < (model?.leastCached ?? LEAST_TOKENS) ||
      !marks.slice(index, index + LOOKBACK + 1).some(Boolean)
    )
      continue;
    const keepMs = asObject(marks[index]).ttl === "1h" ? LONG_KEEP_MS : KEEP_MS;
    prefixes.push({ key, tokens, keepMs: marks[index] ? keepMs : undefined });
  }
  return prefixes;
}

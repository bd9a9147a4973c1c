import type { IncomingHttpHeaders } from "node:http";
import type { JsonObject } from "../../../support/json.js";
import { asArray, asNumber, asObject, objectsIn } from "../../common/lenient.js";
import { quotable } from "../../common/shape-wording.js";
import { reject } from "../../common/validation.js";
import { type Feature, lacks, type ModelFacts } from "../../models/facts.js";
import { blocksInOrder } from "./cache.js";

const MOST_BREAKPOINTS = 4;
const EFFORTS = ["low", "medium", "high", "xhigh", "max"];
const USE_ADAPTIVE = 'Use "thinking.type.adaptive" and "output_config.effort" to control thinking behavior.';
/** For each type of thinking: what a model needs for it, and what is said if it lacks that. */
const THINKING = new Map<unknown, [Feature, string]>([
  ["adaptive", ["adaptive-thinking", "adaptive thinking is not supported on this model"]],
  [
    "enabled",
    ["thinking-budget", `"thinking.type.enabled" is not supported for this model. ${USE_ADAPTIVE}`],
  ],
  ["disabled", ["thinking-off", `"thinking.type.disabled" is not supported for this model. ${USE_ADAPTIVE}`]],
]);

/** `name` is a beta's, less its date. */
export function hasBeta(headers: IncomingHttpHeaders, name: string): boolean {
  return headers["anthropic-beta"]?.includes(name) ?? false;
}

function isForced({ tool_choice }: JsonObject): boolean {
  const { type } = asObject(tool_choice);
  return type === "any" || type === "tool";
}

function checkCacheControl(request: JsonObject): void {
  const marks = objectsIn(blocksInOrder(request).map(({ block }) => block.cache_control));
  if (marks.length > MOST_BREAKPOINTS) {
    reject(
      `A maximum of ${MOST_BREAKPOINTS} blocks with cache_control may be provided. Found ${marks.length}.`,
    );
  }
  let hasShort = false;
  for (const { type, ttl } of marks) {
    if (type !== "ephemeral") reject("cache_control.type: Input should be 'ephemeral'");
    if (ttl != null && ttl !== "5m" && ttl !== "1h")
      reject("cache_control.ephemeral.ttl: Input should be '5m' or '1h'");
    if (ttl === "1h" && hasShort) {
      const order = "Note that blocks are processed in the following order: `tools`, `system`, `messages`.";
      reject(
        `cache_control.ttl: a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block. ${order}`,
      );
    }
    hasShort ||= ttl !== "1h";
  }
}

function checkThinking(request: JsonObject, headers: IncomingHttpHeaders): void {
  const { type, budget_tokens: budget } = asObject(request.thinking);
  if (type !== "enabled" && type !== "adaptive") return;
  const when = "when thinking is enabled or in adaptive mode.";
  if ((request.temperature ?? 1) !== 1) reject(`\`temperature\` may only be set to 1 ${when}`);
  if ((asNumber(request.top_p) ?? 1) < 0.95)
    reject(`\`top_p\` must be greater than or equal to 0.95 or unset ${when}`);
  if (request.top_k != null) reject(`\`top_k\` must be unset ${when}`);
  if (type !== "enabled") return;
  if (isForced(request)) reject("Thinking may not be enabled when tool_choice forces tool use.");
  // With interleaved thinking, the budget is for a whole turn of many responses.
  const isInterleaved = hasBeta(headers, "interleaved-thinking") || request.anthropic_beta !== undefined;
  if ((request.max_tokens as number) <= (budget as number) && !isInterleaved) {
    reject("`max_tokens` must be greater than `thinking.budget_tokens`.");
  }
}

function checkSampling({ temperature, top_p, top_k }: JsonObject, model: ModelFacts): void {
  if (lacks(model, "sampling")) {
    const isSet = {
      temperature: (temperature ?? 1) !== 1,
      top_p: (asNumber(top_p) ?? 1) < 0.99,
      top_k: top_k != null,
    };
    for (const [field, isRefused] of Object.entries(isSet))
      if (isRefused) reject(`\`${field}\` is deprecated for this model.`);
  } else if (temperature != null && top_p != null) {
    reject("`temperature` and `top_p` cannot both be specified for this model. Please use only one.");
  }
}

function checkModelFeatures(request: JsonObject, model: ModelFacts, headers: IncomingHttpHeaders): void {
  const asked = asNumber(request.max_tokens) ?? 0;
  if (
    model.output !== undefined &&
    asked > model.output &&
    !/\boutput-\d+k/.test(String(headers["anthropic-beta"]))
  ) {
    const name = model.snapshot ?? request.model;
    reject(
      `max_tokens: ${asked} > ${model.output}, which is the maximum allowed number of output tokens for ${name}`,
    );
  }
  const [feature, message = ""] = THINKING.get(asObject(request.thinking).type) ?? [];
  if (feature && lacks(model, feature)) reject(message);
  if (isForced(request) && lacks(model, "forced-tools")) {
    reject('tool_choice: type "tool" and "any" are not supported for this model.');
  }
  checkSampling(request, model);
  const { effort } = asObject(request.output_config);
  if (effort == null) return;
  if (lacks(model, "effort")) reject("This model does not support the effort parameter.");
  const levels = EFFORTS.filter((level) => !lacks(model, `effort-${level}`));
  if (!levels.includes(effort as string)) {
    reject(
      `This model does not support effort level '${quotable(effort)}'. Supported levels: ${levels.join(", ")}.`,
    );
  }
}

/** The checks on a request's settings that only Anthropic is known to make. */
export function checkSettings(
  request: JsonObject,
  model: ModelFacts | undefined,
  headers: IncomingHttpHeaders,
): void {
  checkCacheControl(request);
  if (asArray(request.stop_sequences).some((sequence) => !/\S/.test(sequence as string))) {
    reject("stop_sequences: each stop sequence must contain non-whitespace");
  }
  checkThinking(request, headers);
  if (model) checkModelFeatures(request, model, headers);
}

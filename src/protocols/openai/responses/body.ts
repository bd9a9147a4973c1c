import type { Answer, Finish, Part, Usage } from "../../../core/answer.js";
import type { JsonObject } from "../../../support/json.js";
import type { CodecContext } from "../../codec.js";
import { answerValues, withExtraFields } from "../../common/extra-fields.js";
import { asArray, asObject, objectsIn } from "../../common/lenient.js";
import { encryptedFor } from "../../common/parts.js";
import { Pieces } from "../../common/pieces.js";
import { annotationsOf } from "../annotations.js";
import { logprobsOf } from "../logprobs.js";
import { hostedItem, imageItem, toolLists } from "./hosted-items.js";

/** Ends the id of the item that follows a reasoning item, so that a request which sends only one of the two shows it. */
export const AFTER_REASONING = "f1";

export function usageOf({ input, output, reasoning, cacheRead = 0 }: Usage): JsonObject {
  return {
    input_tokens: input,
    input_tokens_details: { cache_write_tokens: 0, cached_tokens: cacheRead },
    output_tokens: output,
    output_tokens_details: { reasoning_tokens: reasoning },
    total_tokens: input + output,
  };
}

export function incompleteDetails(finish: Finish): JsonObject | null {
  if (finish === "length") return { reason: "max_output_tokens" };
  return finish === "content_filter" ? { reason: finish } : null;
}

function itemOf(
  part: Part,
  suffix: string,
  status: string,
  { request, dialect }: CodecContext,
): JsonObject | undefined {
  if (part.type === "hosted") return hostedItem(part, suffix, request);
  if (part.type === "image") return imageItem(part, suffix, request);
  const text = new Pieces(part.pieces);
  const include = asArray(request.include);
  if (part.type === "tool") {
    const { id: call_id, name, namespace } = part;
    if (part.kind === "freeform")
      return { id: `ctc_${suffix}`, type: "custom_tool_call", status, call_id, input: text, name, namespace };
    return {
      id: `fc_${suffix}`,
      type: "function_call",
      status,
      arguments: text,
      call_id,
      name,
      namespace,
    };
  }
  if (part.type === "reasoning") {
    const [isShown, isRaw] = [part.pieces.length > 0, dialect.responsesRawReasoning];
    const isEncrypted = request.store === false || include.includes("reasoning.encrypted_content");
    return {
      id: `rs_${suffix}`,
      type: "reasoning",
      encrypted_content: isEncrypted ? encryptedFor(suffix) : undefined,
      summary: isShown && !isRaw ? [{ type: "summary_text", text }] : [],
      content: isRaw ? [{ type: "reasoning_text", text }] : undefined,
    };
  }
  const logprobs = include.includes("message.output_text.logprobs")
    ? logprobsOf(part.pieces, request.top_logprobs)
    : [];
  const content =
    part.type === "refusal"
      ? { type: "refusal", refusal: text }
      : { type: "output_text", annotations: part.type === "text" ? annotationsOf(part) : [], logprobs, text };
  return { id: `msg_${suffix}`, type: "message", status, content: [content], role: "assistant" };
}

/** The settings that a tool of each type shows where the request leaves them out. */
const TOOL_DEFAULTS = new Map<unknown, JsonObject>([
  ["function", { description: null, strict: true }],
  ["mcp", { allowed_tools: null, require_approval: "always", server_description: null }],
  [
    "web_search",
    {
      return_token_budget: "default",
      search_context_size: "medium",
      user_location: { type: "approximate", city: null, country: "US", region: null, timezone: null },
    },
  ],
]);

function echoTool(tool: JsonObject): JsonObject {
  const echoed = { ...TOOL_DEFAULTS.get(tool.type), ...tool };
  return tool.type === "mcp" ? { ...echoed, headers: null, authorization: undefined } : echoed;
}

function echoFormat(format: JsonObject): JsonObject {
  return format.type === "json_schema"
    ? { description: null, strict: false, ...format }
    : { type: "text", ...format };
}

/** The response to a request, which echoes its settings. The format has one choice. */
export function bodyOf(answer: Answer, context: CodecContext): JsonObject {
  const { request, dialect } = context;
  const { parts = [], finish = "stop" } = answer.choices[0] ?? {};
  const details = incompleteDetails(finish);
  const status = details ? "incomplete" : "completed";
  const reasoning = asObject(request.reasoning);
  const text = asObject(request.text);
  const { conversation } = request;
  const output = toolLists(parts, answer.id, request);
  for (const [index, part] of parts.entries()) {
    const place =
      index === 1 && parts[0]?.type === "reasoning" ? AFTER_REASONING : String(index).padStart(2, "0");
    const item = itemOf(part, answer.id + place, index === parts.length - 1 ? status : "completed", context);
    if (item) output.push(item);
  }
  const body = {
    id: `resp_${answer.id}`,
    object: "response",
    created_at: answer.created,
    status,
    background: request.background ?? false,
    completed_at: details ? null : answer.created,
    conversation: typeof conversation === "string" ? { id: conversation } : (conversation ?? undefined),
    error: null,
    frequency_penalty: request.frequency_penalty ?? 0,
    incomplete_details: details,
    instructions: request.instructions ?? null,
    max_output_tokens: request.max_output_tokens ?? null,
    max_tool_calls: request.max_tool_calls ?? null,
    model: answer.model,
    output,
    parallel_tool_calls: request.parallel_tool_calls ?? true,
    presence_penalty: request.presence_penalty ?? 0,
    previous_response_id: request.previous_response_id ?? null,
    prompt_cache_key: request.prompt_cache_key ?? null,
    prompt_cache_retention: request.prompt_cache_retention ?? null,
    reasoning: {
      effort: reasoning.effort ?? answer.effort ?? dialect.responsesEffort,
      summary: reasoning.summary ?? null,
    },
    safety_identifier: request.safety_identifier ?? null,
    service_tier: request.service_tier === "auto" ? "default" : (request.service_tier ?? "default"),
    store: request.store ?? dialect.responsesStore,
    temperature: request.temperature ?? 1,
    text: { format: echoFormat(asObject(text.format)), verbosity: text.verbosity ?? "medium" },
    tool_choice: request.tool_choice ?? "auto",
    tools: objectsIn(request.tools).map(echoTool),
    top_logprobs: request.top_logprobs ?? 0,
    top_p: request.top_p ?? 1,
    truncation: request.truncation ?? "disabled",
    usage: usageOf(answer.usage),
    user: request.user ?? null,
    metadata: request.metadata ?? {},
  };
  return withExtraFields(body, dialect.responsesBodyFields, () => answerValues(answer.id, answer.usage));
}

/** A response as it is first announced. */
export function inProgress(body: JsonObject): JsonObject {
  return {
    ...body,
    status: "in_progress",
    billing: undefined,
    completed_at: body.completed_at === undefined ? undefined : null,
    error: null,
    incomplete_details: null,
    output: [],
    usage: null,
  };
}

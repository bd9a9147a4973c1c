import type { Answer, Finish, Part, Usage } from "../../../core/answer.js";
import type { JsonObject } from "../../../core/json.js";
import { Random } from "../../../core/random.js";
import type { CodecContext } from "../../codec.js";
import { asArray, asObject, objectsIn } from "../../common/lenient.js";
import { Pieces } from "../../common/pieces.js";

export function usageOf({ input, output, reasoning }: Usage): JsonObject {
  return {
    input_tokens: input,
    input_tokens_details: { cached_tokens: 0 },
    output_tokens: output,
    output_tokens_details: { reasoning_tokens: reasoning },
    total_tokens: input + output,
  };
}

export function incompleteDetails(finish: Finish): JsonObject | null {
  if (finish === "length") return { reason: "max_output_tokens" };
  return finish === "content_filter" ? { reason: finish } : null;
}

function itemOf(part: Part, suffix: string, status: string, request: JsonObject): JsonObject {
  const text = new Pieces(part.pieces);
  if (part.type === "tool") {
    return {
      id: `fc_${suffix}`,
      type: "function_call",
      status,
      arguments: text,
      call_id: part.id,
      name: part.name,
    };
  }
  if (part.type === "reasoning") {
    const isEncrypted = asArray(request.include).includes("reasoning.encrypted_content");
    return {
      id: `rs_${suffix}`,
      type: "reasoning",
      encrypted_content: isEncrypted ? `gAAAAA${new Random(suffix).id(86)}` : undefined,
      summary: [{ type: "summary_text", text }],
    };
  }
  const content =
    part.type === "refusal"
      ? { type: "refusal", refusal: text }
      : { type: "output_text", annotations: [], logprobs: [], text };
  return { id: `msg_${suffix}`, type: "message", status, content: [content], role: "assistant" };
}

function echoTool(tool: JsonObject): JsonObject {
  if (tool.type === "mcp") return { ...tool, headers: null, authorization: undefined };
  if (tool.type !== "function") return tool;
  return { ...tool, description: tool.description ?? null, strict: tool.strict ?? true };
}

/** The response to a request, which echoes its settings. The format has one choice. */
export function bodyOf(answer: Answer, { request, dialect }: CodecContext): JsonObject {
  const { parts = [], finish = "stop" } = answer.choices[0] ?? {};
  const details = incompleteDetails(finish);
  const status = details ? "incomplete" : "completed";
  const reasoning = asObject(request.reasoning);
  const text = asObject(request.text);
  return {
    id: `resp_${answer.id}`,
    object: "response",
    created_at: answer.created,
    status,
    background: request.background ?? false,
    completed_at: details ? null : answer.created,
    error: null,
    incomplete_details: details,
    instructions: request.instructions ?? null,
    max_output_tokens: request.max_output_tokens ?? null,
    max_tool_calls: request.max_tool_calls ?? null,
    model: answer.model,
    output: parts.map((part, index) => {
      const suffix = answer.id + index.toString(16).padStart(2, "0");
      return itemOf(part, suffix, index === parts.length - 1 ? status : "completed", request);
    }),
    parallel_tool_calls: request.parallel_tool_calls ?? true,
    previous_response_id: request.previous_response_id ?? null,
    prompt_cache_key: request.prompt_cache_key ?? null,
    reasoning: { effort: reasoning.effort ?? dialect.responsesEffort, summary: reasoning.summary ?? null },
    safety_identifier: request.safety_identifier ?? null,
    service_tier: request.service_tier === "auto" ? "default" : (request.service_tier ?? "default"),
    store: request.store ?? dialect.responsesStore,
    temperature: request.temperature ?? 1,
    text: { format: text.format ?? { type: "text" }, verbosity: text.verbosity ?? "medium" },
    tool_choice: request.tool_choice ?? "auto",
    tools: objectsIn(request.tools).map(echoTool),
    top_logprobs: request.top_logprobs ?? 0,
    top_p: request.top_p ?? 1,
    truncation: request.truncation ?? "disabled",
    usage: usageOf(answer.usage),
    user: request.user ?? null,
    metadata: request.metadata ?? {},
  };
}

/** A response as it is first announced. */
export function inProgress(body: JsonObject): JsonObject {
  return {
    ...body,
    status: "in_progress",
    completed_at: body.completed_at === undefined ? undefined : null,
    error: null,
    incomplete_details: null,
    output: [],
    usage: null,
  };
}

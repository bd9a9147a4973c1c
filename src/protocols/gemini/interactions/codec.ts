import type { Answer, Part } from "../../../core/answer.js";
import { isObject, type JsonObject } from "../../../support/json.js";
import type { Decoded } from "../../codec.js";
import { SLOT } from "../../common/events.js";
import { asNumber, asObject, asString, errorMessage, objectsIn } from "../../common/lenient.js";
import { readToolPart, signatureFor } from "../../common/parts.js";
import { InputPieces, jsonPieces, Pieces, piecesOf, textParts } from "../../common/pieces.js";
import {
  type Draft,
  type EventPattern,
  finishNamed,
  listIn,
  scriptedCodec,
} from "../../common/scripted-codec.js";
import { isoTime } from "../../common/time.js";
import { readPrompt, validate } from "./request.js";

const STATUSES = { stop: "completed", length: "incomplete", tool_calls: "requires_action" };

function stepOf(part: Part, id: string): JsonObject[] {
  if (part.type === "tool")
    return [{ id: part.id, type: "function_call", name: part.name, arguments: new InputPieces(part.pieces) }];
  const content = part.pieces.length > 0 ? [{ text: new Pieces(part.pieces), type: "text" }] : undefined;
  if (part.type === "reasoning")
    return [{ signature: signatureFor(id, 0), summary: content, type: "thought" }];
  return part.type === "hosted" ? [] : [{ content, type: "model_output" }];
}

function bodyOf({ id, model, created, choices, usage }: Answer, { agent }: JsonObject): JsonObject {
  const { parts = [], finish = "stop" } = choices[0] ?? {};
  const time = isoTime(created).replace(".000", "");
  return {
    id: `v1_${id}`,
    status: STATUSES[finish === "content_filter" ? "stop" : finish],
    usage: {
      total_tokens: usage.input + usage.output,
      total_input_tokens: usage.input,
      input_tokens_by_modality: [{ modality: "text", tokens: usage.input }],
      total_cached_tokens: usage.cacheRead ?? 0,
      total_output_tokens: usage.output - usage.reasoning,
      total_tool_use_tokens: 0,
      total_thought_tokens: usage.reasoning,
    },
    created: time,
    updated: time,
    service_tier: "standard",
    steps: parts.flatMap((part) => stepOf(part, id)),
    object: "interaction",
    [agent ? "agent" : "model"]: model,
  };
}

function partsOf(step: JsonObject): Part[] {
  const { type, id, name, content, summary } = step;
  if (type === "function_call") return [readToolPart(id, name, jsonPieces(step.arguments))];
  return objectsIn(content ?? summary).flatMap(({ text }) => textParts(summary ? "reasoning" : "text", text));
}

function decodePlain({ id, model, status, steps, usage, error }: JsonObject): Decoded {
  const { total_input_tokens: input, total_output_tokens, total_thought_tokens } = asObject(usage);
  const reasoning = asNumber(total_thought_tokens) ?? 0;
  const finishReason = status === "in_progress" ? undefined : asString(status);
  return {
    id: asString(id),
    model: asString(model),
    choices: status
      ? [
          {
            parts: objectsIn(steps).flatMap(partsOf),
            finish: finishNamed(STATUSES, finishReason),
            finishReason,
          },
        ]
      : [],
    usage:
      typeof input === "number"
        ? { input, output: (asNumber(total_output_tokens) ?? 0) + reasoning, reasoning }
        : undefined,
    error: errorMessage(error),
  };
}

function* steps({ id, object, model, agent, steps: all }: JsonObject): Generator<EventPattern> {
  const status = "in_progress";
  yield [{ interaction: { id, status, object, model, agent }, event_type: "interaction.created" }];
  yield [{ interaction_id: id, status, event_type: "interaction.status_update" }];
  for (const [index, whole] of objectsIn(all).entries()) {
    const delta = (fields: JsonObject): JsonObject => ({ index, delta: fields, event_type: "step.delta" });
    const { content, summary, signature, ...step } = whole;
    const isCall = step.type === "function_call";
    yield [{ index, step: isCall ? { ...step, arguments: {} } : step, event_type: "step.start" }];
    if (isCall) yield [delta({ arguments: SLOT, type: "arguments_delta" }), jsonPieces(whole.arguments)];
    for (const { text } of objectsIn(summary))
      yield [delta({ content: { text: SLOT, type: "text" }, type: "thought_summary" }), text];
    if (signature) yield [delta({ signature, type: "thought_signature" })];
    for (const item of objectsIn(content)) {
      const { text, annotations } = item;
      yield text === undefined ? [delta(item)] : [delta({ text: SLOT, type: "text" }), text];
      if (annotations) yield [delta({ annotations, type: "text_annotation_delta" })];
    }
    yield [{ index, event_type: "step.stop" }];
  }
}

function addDelta(draft: Draft, step: JsonObject, { type, ...fields }: JsonObject): void {
  if (type === "arguments_delta") {
    const holder = { json: step.arguments instanceof Pieces ? step.arguments : "" };
    draft.say(holder, "json", fields.arguments);
    step.arguments = new InputPieces(piecesOf(holder.json));
  } else if (type === "text" || type === "thought_summary") {
    const items = listIn(step, type === "text" ? "content" : "summary");
    if (items.at(-1)?.type !== "text") items.push({ type: "text" });
    draft.say(items.at(-1) as JsonObject, "text", asObject(fields.content ?? fields).text, type !== "text");
  } else if (step.type !== "model_output") Object.assign(step, fields);
  else if (fields.annotations) Object.assign(objectsIn(step.content).at(-1) ?? {}, fields);
  else listIn(step, "content").push({ type, ...fields });
}

function absorb(
  draft: Draft,
  { event_type: type, interaction, index, step, delta, error }: JsonObject,
): void {
  const all = listIn(draft.body, "steps");
  Object.assign(draft.body, asObject(interaction), { steps: all });
  if (isObject(step)) all.push({ ...step });
  if (isObject(delta)) addDelta(draft, all.at(-1) ?? {}, delta);
  draft.unclosed = step || delta ? { index, event_type: "step.stop" } : undefined;
  draft.error = errorMessage(error);
  draft.isWhole = type === "interaction.completed" || type === "interaction.complete";
}

export const interactionsCodec = scriptedCodec({
  format: "interactions",
  conversation: {
    messages: "input",
    system: ["system_instruction"],
    tools: ["tools"],
    storedHistory: ["previous_interaction_id"],
    clientIds: [],
    incidental: ["labels"],
    signed: ["signature"],
    authorOf: ({ type }) =>
      /^(?:model_output|thought|\w+_call)$/.test(asString(type) ?? "") ? "model" : "client",
    answeredCall: (item) => item.call_id,
  },
  usualFirstOutput: 4,
  callIdPrefix: "call_",
  hiddenFinishes: ["content_filter"],
  carriesReasoning: () => true,
  nameField: "event_type",
  done: { event: "done", data: "[DONE]" },
  validate,
  readPrompt,
  bodyOf,
  decodePlain,
  steps,
  lastEvent: ({ steps: _sent, ...interaction }) => ({ interaction, event_type: "interaction.completed" }),
  failureEvent: ({ message, code = "api_error" }) => ({ error: { code, message }, event_type: "error" }),
  absorb,
});

import type { Answer, Part } from "../../../core/answer.js";
import type { StreamEvent } from "../../../core/framing.js";
import type { JsonObject } from "../../../support/json.js";
import { stringifyExact } from "../../../support/json-text.js";
import type { CodecContext, EncodedEvent } from "../../codec.js";
import { bareEvent, deltaWriter, namedEvent } from "../../common/events.js";
import { asArray, asNumber, asObject, objectsIn } from "../../common/lenient.js";
import { citedRuns, resultEvent, signatureFor } from "../../common/parts.js";
import { deltasOf, InputPieces, Pieces } from "../../common/pieces.js";
import { isToolUse, stopOf } from "./blocks.js";
import { citationOf } from "./citations.js";
import { hostedBlocks, hostedFields } from "./hosted.js";

export const PING = bareEvent({ event: "ping", data: '{"type": "ping"}' });
export const MESSAGE_STOP = namedEvent({ type: "message_stop" });

function blocksOf(
  part: Part,
  { id, created }: Answer,
  index: number,
  request: JsonObject,
): JsonObject | JsonObject[] {
  switch (part.type) {
    case "tool":
      return {
        type: "tool_use",
        id: part.id,
        name: part.name,
        input: new InputPieces(part.pieces),
        caller: { type: "direct" },
      };
    case "hosted":
      return hostedBlocks(part, created, request);
    case "reasoning":
      return { type: "thinking", thinking: new Pieces(part.pieces), signature: signatureFor(id, index) };
    case "text":
    case "refusal":
      return citedRuns(part).map(({ pieces, citations }) => ({
        citations: citations?.map((citation) => citationOf(citation, request)),
        type: "text",
        text: new Pieces(pieces),
      }));
    default:
      return [];
  }
}

/** A refusal is text, with the stop reason `refusal`. The format has one choice. */
export function bodyOf(answer: Answer, request: JsonObject = {}): JsonObject {
  const { id, model, created, choices, usage } = answer;
  const { cacheRead = 0, cacheWrite = 0, longCacheWrite = 0 } = usage;
  const { parts = [], finish = "stop", stopSequence, isPaused } = choices[0] ?? {};
  const refuses = finish === "stop" && parts.some((part) => part.type === "refusal");
  const stop = stopOf(refuses ? "content_filter" : finish, stopSequence);
  const { container, counts } = hostedFields(
    parts.filter((part) => part.type === "hosted"),
    id,
    created,
  );
  return {
    model,
    id: `msg_${id}`,
    type: "message",
    role: "assistant",
    content: parts.flatMap((part, index) => blocksOf(part, answer, index, request)),
    container,
    stop_reason: isPaused && stop.stop_reason === "end_turn" ? "pause_turn" : stop.stop_reason,
    stop_sequence: stop.stop_sequence,
    stop_details: stop.stop_details,
    usage: {
      input_tokens: usage.input - cacheRead - cacheWrite,
      cache_creation_input_tokens: cacheWrite,
      cache_read_input_tokens: cacheRead,
      cache_creation: {
        ephemeral_5m_input_tokens: cacheWrite - longCacheWrite,
        ephemeral_1h_input_tokens: longCacheWrite,
      },
      output_tokens: usage.output,
      output_tokens_details: usage.reasoning > 0 ? { thinking_tokens: usage.reasoning } : undefined,
      service_tier: "standard",
      inference_geo: "not_available",
      server_tool_use: counts,
    },
  };
}

export function encodePlain(answer: Answer, { request }: CodecContext): string {
  return stringifyExact(bodyOf(answer, request));
}

export function startEvent(body: JsonObject): StreamEvent {
  const usage = asObject(body.usage);
  const message = {
    ...body,
    content: [],
    stop_reason: null,
    stop_sequence: null,
    stop_details: body.stop_details === undefined ? undefined : null,
    usage: {
      ...usage,
      output_tokens: Math.min(asNumber(usage.output_tokens) ?? 0, 1),
      output_tokens_details: undefined,
      server_tool_use: undefined,
    },
  };
  return namedEvent({ type: "message_start", message });
}

export function blockDeltaEvent(index: number, delta: JsonObject): StreamEvent {
  return namedEvent({ type: "content_block_delta", index, delta });
}

export function blockStopEvent(index: number): StreamEvent {
  return namedEvent({ type: "content_block_stop", index });
}

export function messageDeltaEvent(body: JsonObject): StreamEvent {
  const { stop_reason, stop_sequence, stop_details, container } = body;
  const { cache_creation, service_tier, inference_geo, ...usage } = asObject(body.usage);
  return namedEvent({
    type: "message_delta",
    delta: { stop_reason, stop_sequence, stop_details, container },
    usage,
  });
}

interface BlockScript {
  /** The block as it starts. */
  readonly opening: JsonObject;
  /** Deltas that deliver no output, before and after those that do. */
  readonly first?: readonly JsonObject[];
  readonly last?: readonly JsonObject[];
  /** The JSON of an output delta, up to its piece. */
  readonly delta?: string;
  readonly pieces?: readonly string[];
}

function scriptOf(block: JsonObject): BlockScript {
  if (block.type === "text") {
    return {
      opening: { ...block, text: "", citations: block.citations && [] },
      first: asArray(block.citations).map((citation) => ({ type: "citations_delta", citation })),
      delta: '{"type":"text_delta","text":',
      pieces: deltasOf(block.text),
    };
  }
  if (block.type === "thinking") {
    return {
      opening: { ...block, thinking: "", signature: "" },
      delta: '{"type":"thinking_delta","thinking":',
      pieces: deltasOf(block.thinking),
      last: [{ type: "signature_delta", signature: block.signature ?? "" }],
    };
  }
  if (!isToolUse(block)) return { opening: block };
  return {
    opening: { ...block, input: {} },
    first: [{ type: "input_json_delta", partial_json: "" }],
    delta: '{"type":"input_json_delta","partial_json":',
    pieces: deltasOf(block.input instanceof Pieces ? block.input : stringifyExact(block.input ?? {})),
  };
}

export function* streamMessage(body: JsonObject, { dialect }: CodecContext): Generator<EncodedEvent> {
  yield bareEvent(startEvent(body));
  for (const [index, block] of objectsIn(body.content).entries()) {
    const { opening, first = [], last = [], delta, pieces = [] } = scriptOf(block);
    const start = namedEvent({ type: "content_block_start", index, content_block: opening });
    yield block.tool_use_id ? resultEvent(start) : bareEvent(start);
    if (index === 0 && dialect.messagesPing) yield PING;
    for (const extra of first) yield bareEvent(blockDeltaEvent(index, extra));
    const before = `{"type":"content_block_delta","index":${index},"delta":${delta}`;
    const write = deltaWriter(before, "}}", "content_block_delta");
    for (const piece of pieces) yield write(piece);
    for (const extra of last) yield bareEvent(blockDeltaEvent(index, extra));
    yield bareEvent(blockStopEvent(index));
  }
  yield bareEvent(messageDeltaEvent(body));
  yield bareEvent(MESSAGE_STOP);
}

import type { Answer, Citation, Part, TextPart, Usage } from "../../core/answer.js";
import { isObject, type JsonObject } from "../../support/json.js";
import type { Decoded } from "../codec.js";
import { SLOT } from "../common/events.js";
import { uuidFrom } from "../common/extra-fields.js";
import { asNumber, asObject, asString, nonEmpty, objectsIn } from "../common/lenient.js";
import { CHARACTERS, placedCitations, readSource } from "../common/parts.js";
import { deltasOf, Pieces, textParts, wholeText } from "../common/pieces.js";
import {
  type Draft,
  type EventPattern,
  finishNamed,
  listIn,
  scriptedCodec,
} from "../common/scripted-codec.js";
import { chatLayout } from "../openai/chat/conversation-layout.js";
import { partsOf as chatParts } from "../openai/chat/plain.js";
import { DONE } from "../openai/chunks/encode.js";
import { checkShape, documentAt, readPrompt } from "./request.js";

const FINISHES = { stop: "COMPLETE", length: "MAX_TOKENS", tool_calls: "TOOL_CALL" };
const NO_TOKENS = { input_tokens: 0, output_tokens: 0 };
const NO_USAGE = { billed_units: NO_TOKENS, tokens: NO_TOKENS };

function citationsOf(part: TextPart, content_index: number, request: JsonObject): JsonObject[] {
  const text = part.pieces.join("");
  return placedCitations(part).map(({ start, end, document: index, title, url, quote }, position) => {
    const document =
      index === undefined
        ? { id: `doc:${position}`, title: title ?? "", url, text: quote ?? "" }
        : documentAt(request, index);
    return {
      start: CHARACTERS.offsetOf(text, start),
      end: CHARACTERS.offsetOf(text, end),
      text: text.slice(start, end),
      sources: [{ type: "document", id: document.id, document }],
      type: "TEXT_CONTENT",
      content_index,
    };
  });
}

function bodyOf({ id, choices, usage }: Answer, request: JsonObject): JsonObject {
  const { parts = [], finish = "stop", stopSequence } = choices[0] ?? {};
  const said = parts.filter((part): part is TextPart => /text|reasoning|refusal/.test(part.type));
  const calls = parts.filter((part) => part.type === "tool");
  const tokens = { input_tokens: usage.input, output_tokens: usage.output };
  return {
    id: uuidFrom(id),
    message: {
      role: "assistant",
      content: nonEmpty(
        said.map(({ type, pieces }) => {
          const field = type === "reasoning" ? "thinking" : "text";
          return { type: field, [field]: new Pieces(pieces) };
        }),
      ),
      tool_plan: calls[0] && said.length === 0 ? `I will use the ${calls[0].name} tool.` : undefined,
      tool_calls: nonEmpty(
        calls.map(({ id, name, pieces }) => ({
          id,
          type: "function",
          function: { name, arguments: new Pieces(pieces) },
        })),
      ),
      citations: nonEmpty(said.flatMap((part, index) => citationsOf(part, index, request))),
    },
    finish_reason:
      stopSequence !== undefined ? "STOP_SEQUENCE" : FINISHES[finish === "content_filter" ? "stop" : finish],
    usage: {
      billed_units: tokens,
      tokens: { ...tokens, reasoning_tokens: usage.reasoning || undefined },
      cached_tokens: usage.cacheRead ?? 0,
    },
  };
}

/** The citations of one block of a message. Those that name no block are of the last. */
function citationsAt({ content, citations }: JsonObject, index: number): JsonObject[] {
  const last = objectsIn(content).length - 1;
  return objectsIn(citations).filter(({ content_index = last }) => content_index === index);
}

function readCitation({ start, end, sources }: JsonObject, text: string): Citation[] {
  const [from, to] = [start, end].map((offset) => CHARACTERS.indexOf(text, asNumber(offset) ?? 0));
  return objectsIn(sources).map(({ document, tool_output }) => {
    const { url, title, text: quote } = asObject(document ?? tool_output);
    return { ...readSource(url, title, quote), start: from, end: to };
  });
}

function usageOf({ tokens, billed_units }: JsonObject): Usage | undefined {
  const { input_tokens, output_tokens: output, reasoning_tokens } = asObject(tokens ?? billed_units);
  if (typeof output !== "number") return undefined;
  return { input: asNumber(input_tokens) ?? 0, output, reasoning: asNumber(reasoning_tokens) ?? 0 };
}

function decodePlain({ id, message, finish_reason, usage }: JsonObject): Decoded {
  const { content, tool_calls } = asObject(message);
  const said = objectsIn(content).flatMap(({ text, thinking }, index): Part[] => {
    const cited = citationsAt(asObject(message), index).flatMap((one) => readCitation(one, wholeText(text)));
    return thinking ? textParts("reasoning", thinking) : textParts("text", text, cited);
  });
  const parts = [...said, ...chatParts({ message: { tool_calls } })];
  const choice = {
    parts,
    finish: finishNamed(FINISHES, finish_reason),
    finishReason: asString(finish_reason),
  };
  return {
    id: asString(id),
    choices: isObject(message) ? [choice] : [],
    usage: usageOf(asObject(usage)),
    error: asString(message),
  };
}

const event = (type: string, index?: number, message?: JsonObject): JsonObject => ({
  type,
  index,
  delta: message && { message },
});

function* steps(body: JsonObject): Generator<EventPattern> {
  const message = asObject(body.message);
  const empty = { role: "assistant", content: [], tool_plan: "", tool_calls: [], citations: [] };
  yield [{ id: body.id, ...event("message-start", undefined, empty) }];
  let cited = 0;
  for (const [index, block] of objectsIn(message.content).entries()) {
    const field = block.type === "thinking" ? "thinking" : "text";
    yield [event("content-start", index, { content: { ...block, [field]: "" } })];
    yield [event("content-delta", index, { content: { [field]: SLOT } }), block[field]];
    for (const citations of citationsAt(message, index)) {
      yield [event("citation-start", cited, { citations })];
      yield [event("citation-end", cited++)];
    }
    yield [event("content-end", index)];
  }
  for (const tool_plan of deltasOf(message.tool_plan))
    yield [event("tool-plan-delta", undefined, { tool_plan })];
  for (const [index, call] of objectsIn(message.tool_calls).entries()) {
    const { name, arguments: json } = asObject(call.function);
    yield [event("tool-call-start", index, { tool_calls: { ...call, function: { name, arguments: "" } } })];
    yield [event("tool-call-delta", index, { tool_calls: { function: { arguments: SLOT } } }), json];
    yield [event("tool-call-end", index)];
  }
}

function absorb(draft: Draft, { id, type, index, delta }: JsonObject): void {
  const { message: told, error, ...ending } = asObject(delta);
  const { content, tool_plan, tool_calls, citations } = asObject(told);
  draft.body.id ??= id;
  draft.body.message ??= { role: "assistant" };
  const message = draft.body.message as JsonObject;
  if (type === "content-start" || type === "tool-call-start")
    draft.unclosed = event(type.replace("start", "end"), asNumber(index));
  if (type === "content-end" || type === "tool-call-end") draft.unclosed = undefined;
  // A stream sends nothing for a call with no arguments, where a plain body has an empty object.
  const called = type === "tool-call-end" && objectsIn(message.tool_calls).at(-1)?.function;
  if (isObject(called) && !wholeText(called.arguments)) called.arguments = "{}";
  if (type === "message-end") {
    Object.assign(draft.body, ending);
    draft.error = ending.finish_reason === "ERROR" ? (asString(error) ?? "unknown error") : undefined;
    draft.isWhole = true;
  } else if (isObject(content)) {
    const blocks = listIn(message, "content");
    const field = content.thinking === undefined ? "text" : "thinking";
    if (type === "content-start" || blocks.length === 0) blocks.push({ type: field });
    draft.say(blocks.at(-1) as JsonObject, field, content[field], field === "thinking");
  } else if (isObject(tool_calls)) {
    const calls = listIn(message, "tool_calls");
    const { name, arguments: json } = asObject(tool_calls.function);
    if (type === "tool-call-start" || calls.length === 0) calls.push({ ...tool_calls, function: { name } });
    draft.say(calls.at(-1)?.function as JsonObject, "arguments", json);
  } else if (isObject(citations)) listIn(message, "citations").push(citations);
  else if (tool_plan) message.tool_plan = wholeText(message.tool_plan) + wholeText(tool_plan);
}

/** The second version of Cohere's Chat. */
export const cohereChatCodec = scriptedCodec({
  format: "cohere_chat",
  // Its defaults are not OpenAI's.
  conversation: { ...chatLayout, normalForm: (body) => body },
  usualFirstOutput: 3,
  callIdPrefix: "call_",
  hiddenFinishes: ["content_filter"],
  carriesReasoning: () => true,
  nameField: "type",
  done: DONE,
  validate: (request) => checkShape(request),
  readPrompt,
  bodyOf,
  decodePlain,
  steps,
  lastEvent: ({ finish_reason, usage }) => ({ type: "message-end", delta: { finish_reason, usage } }),
  failureEvent: ({ message }) => ({
    type: "message-end",
    delta: { error: message, finish_reason: "ERROR", usage: NO_USAGE },
  }),
  absorb,
});
